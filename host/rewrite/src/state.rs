//! A state: a core module with no code, which holds a loader's memory.

use wasm_encoder::{
    ConstExpr, DataSection, EntityType, ExportKind, ExportSection, GlobalSection, GlobalType, MemorySection,
    MemoryType, Module, NameSection, ValType,
};

/// The name under which a rewritten loader imports its state.
pub const IMPORT: &str = "scission-state";
pub const MEMORY: &str = "memory";
/// 1 in a snapshot, and 0 in the state that the loader was built with.
const IS_SAVED: &str = "is-saved";
const FLAG: GlobalType = GlobalType { val_type: ValType::I32, mutable: false, shared: false };
pub const PAGE_BYTES: usize = 1 << 16;

pub(crate) fn exports(memory: MemoryType) -> [(&'static str, EntityType); 2] {
    [(MEMORY, EntityType::Memory(memory)), (IS_SAVED, EntityType::Global(FLAG))]
}

pub(crate) fn base(memory: MemoryType, data: &[(i32, &[u8])]) -> Vec<u8> {
    encode(memory, data, false).finish()
}

pub(crate) fn absent(reason: &str) -> Vec<u8> {
    let (mut module, mut names) = (Module::new(), NameSection::new());
    names.module(reason);
    module.section(&names);
    module.finish()
}

/// Encodes a snapshot. The reading of the guest's monotonic clock is stored as the module's name.
pub fn saved(memory: &[u8], maximum: Option<u64>, clock: u64) -> Vec<u8> {
    let minimum = (memory.len() / PAGE_BYTES) as u64;
    // One segment, since sparse ones would be copied and not mapped. A stack leaves zeros at the start.
    let start = memory.iter().position(|byte| *byte != 0).unwrap_or(0);
    let kind = MemoryType { minimum, maximum, memory64: false, shared: false, page_size_log2: None };
    let (mut module, mut names) = (encode(kind, &[(start as i32, &memory[start..])], true), NameSection::new());
    names.module(&clock.to_string());
    module.section(&names);
    module.finish()
}

fn encode(memory: MemoryType, data: &[(i32, &[u8])], is_saved: bool) -> Module {
    let (mut module, mut segments) = (Module::new(), DataSection::new());
    for (address, bytes) in data {
        segments.active(0, &ConstExpr::i32_const(*address), bytes.iter().copied());
    }
    module
        .section(MemorySection::new().memory(memory))
        .section(GlobalSection::new().global(FLAG, &ConstExpr::i32_const(is_saved.into())))
        .section(ExportSection::new().export(MEMORY, ExportKind::Memory, 0).export(IS_SAVED, ExportKind::Global, 0))
        .section(&segments);
    module
}
