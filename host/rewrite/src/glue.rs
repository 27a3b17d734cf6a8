//! The module that is added to a loader. It is instantiated last. On the loader's base state it runs the
//! other modules' start functions; on a snapshot it restores their globals instead.

use anyhow::{Result, bail, ensure};
use wasm_encoder::{
    BlockType, CodeSection, ConstExpr, EntityType, ExportKind, ExportSection, Function, FunctionSection, GlobalSection,
    GlobalType, ImportSection, MemArg, MemoryType, Module, StartSection, TypeSection, ValType,
};

use crate::{
    state::{self, PAGE_BYTES},
    survey::{Hooks, RESET_ADAPTER, RESET_LIBC, START, global_name},
};

/// The added export. It adds a page to the memory, saves the globals there, and returns all of the memory.
pub const CAPTURE_EXPORT: &str = "scission-capture";
/// An added export that returns an empty list at address 0, from which the host learns where the memory lies.
pub const LOCATE_EXPORT: &str = "scission-locate";
/// Runs after that, and puts back the bytes that held its return value.
pub const AFTER_LOCATE_EXPORT: &str = "scission-after-locate";
/// The captured page's first slot holds the return value, and each later one a global.
const SLOT_BYTES: usize = 8;

/// The glue imports from each core instance, using that instance's index as the module name.
pub fn glue(memory: MemoryType, instances: &[(u32, Hooks)]) -> Result<Module> {
    let (mut imports, mut globals, mut functions) = (ImportSection::new(), Vec::new(), 0);
    let (mut starts, mut resets, mut closings) = (Vec::new(), Vec::new(), Vec::new());
    state::exports(memory).into_iter().for_each(|(name, kind)| _ = imports.import(state::IMPORT, name, kind));
    for (instance, hooks) in instances.iter().map(|(index, hooks)| (index.to_string(), hooks)) {
        for (index, kind) in &hooks.mutable_globals {
            imports.import(&instance, &global_name(*index), *kind);
            globals.push(kind.val_type);
        }
        for (has, name, list) in [
            (hooks.has_start, START, &mut starts),
            (hooks.is_adapter, RESET_ADAPTER, &mut resets),
            (hooks.is_libc, RESET_LIBC, &mut closings),
        ] {
            if has {
                imports.import(&instance, name, EntityType::Function(0));
                list.push(functions);
                functions += 1;
            }
        }
    }
    ensure!(globals.len() < PAGE_BYTES / SLOT_BYTES, "the loader has too many globals");

    // The glue's own global comes after the state's flag and the loader's globals.
    let displaced = globals.len() as u32 + 1;

    let [mut start, mut capture] = [(); 2].map(|()| Function::new([(1, ValType::I32)]));
    let (mut restore, mut save) = (start.instructions(), capture.instructions());
    let (page, at) = (PAGE_BYTES as i32, |offset: usize| MemArg { offset: offset as u64, align: 2, memory_index: 0 });
    closings.into_iter().for_each(|close| _ = save.call(close));
    save.i32_const(1).memory_grow(0).i32_const(page).i32_mul().local_set(0);
    save.local_get(0).local_get(0).i32_const(page).i32_add().i32_store(at(4));
    restore.global_get(0).if_(BlockType::Empty);
    restore.memory_size(0).i32_const(1).i32_sub().i32_const(page).i32_mul().local_set(0);
    for (kind, index) in globals.into_iter().zip(1..) {
        let (slot, save, restore) =
            (at(index as usize * SLOT_BYTES), save.local_get(0).global_get(index), restore.local_get(0));
        let (_, restore) = match kind {
            ValType::I32 => (save.i32_store(slot), restore.i32_load(slot)),
            ValType::I64 => (save.i64_store(slot), restore.i64_load(slot)),
            ValType::F32 => (save.f32_store(slot), restore.f32_load(slot)),
            ValType::F64 => (save.f64_store(slot), restore.f64_load(slot)),
            _ => bail!("a mutable global is not a number"),
        };
        restore.global_set(index);
    }
    save.local_get(0).end();
    resets.into_iter().for_each(|reset| _ = restore.call(reset));
    restore.else_();
    starts.into_iter().for_each(|start| _ = restore.call(start));
    restore.end().end();

    let [mut locate, mut after_locate] = [(); 2].map(|()| Function::new([]));
    let mut clear = locate.instructions();
    clear.i32_const(0).i64_load(at(0)).global_set(displaced);
    clear.i32_const(0).i64_const(0).i64_store(at(0)).i32_const(0).end();
    after_locate.instructions().i32_const(0).global_get(displaced).i64_store(at(0)).end();

    let (mut module, mut types) = (Module::new(), TypeSection::new());
    types.ty().function([], []);
    types.ty().function([], [ValType::I32]);
    types.ty().function([ValType::I32], []);
    let mut exports = ExportSection::new();
    for (name, index) in [CAPTURE_EXPORT, LOCATE_EXPORT, AFTER_LOCATE_EXPORT].into_iter().zip(functions + 1..) {
        exports.export(name, ExportKind::Func, index);
    }
    let slot = GlobalType { val_type: ValType::I64, mutable: true, shared: false };
    module
        .section(&types)
        .section(&imports)
        .section(FunctionSection::new().function(0).function(1).function(1).function(2))
        .section(GlobalSection::new().global(slot, &ConstExpr::i64_const(0)))
        .section(&exports)
        .section(&StartSection { function_index: functions })
        .section(CodeSection::new().function(&start).function(&capture).function(&locate).function(&after_locate));
    Ok(module)
}
