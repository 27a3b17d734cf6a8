//! Reading one core module of a loader: what state it has, and how it is written without its memory.

use anyhow::{Result, bail, ensure};
use wasm_encoder::{
    DataSection, EntityType, ExportKind, ExportSection, GlobalType, ImportSection, MemoryType, Module, RawSection,
    SectionId,
    reencode::{Reencode, RoundtripReencoder},
};
use wasmparser::{DataKind, ExternalKind, Operator, Parser, Payload};

use crate::state;

pub const START: &str = "scission:start";
/// The preview 1 adapter's own export, which makes it forget its handles.
pub const RESET_ADAPTER: &str = "reset_adapter_state";

/// wasi-libc's own export, which makes it close its directories and standard streams until it next needs them.
pub const RESET_LIBC: &str = "__wasilibc_reset_preopens";

pub fn global_name(index: u32) -> String {
    format!("scission:global:{index}")
}

/// What the glue must save, restore or call in an instance of a module.
#[derive(Clone, Default)]
pub struct Hooks {
    pub mutable_globals: Vec<(u32, GlobalType)>,
    pub has_start: bool,
    pub is_adapter: bool,
    pub is_libc: bool,
}

#[derive(Default)]
pub struct Survey<'a> {
    /// Set if the module defines the memory.
    pub memory: Option<MemoryType>,
    /// What that memory starts with, by address; or a relocatable module's data, by offset.
    pub data: Vec<(i32, &'a [u8])>,
    pub hooks: Hooks,
    pub is_library: bool,
    is_relocatable: bool,
    imports: ImportSection,
    exports: ExportSection,
    passive_data: DataSection,
    sections: Vec<RawSection<'a>>,
}

impl<'a> Survey<'a> {
    /// Fails if the module has state that a snapshot would lose.
    pub fn of(module: &'a [u8]) -> Result<Self> {
        Self::read(module, false)
    }

    /// As `of`, for a shared library whose data has no address yet.
    pub fn of_relocatable(module: &'a [u8]) -> Result<Self> {
        Self::read(module, true)
    }

    fn read(module: &'a [u8], is_relocatable: bool) -> Result<Self> {
        let (mut survey, mut next_global, mut imports_memory) = (Self { is_relocatable, ..Self::default() }, 0, false);
        for payload in Parser::new(0).parse_all(module) {
            let payload = payload?;
            survey.sections.extend(payload.as_section().map(|(id, range)| RawSection { id, data: &module[range] }));
            match payload {
                Payload::ImportSection(section) => {
                    for import in section.into_imports() {
                        let import = import?;
                        let mut kind = RoundtripReencoder.entity_type(import.ty)?;
                        next_global += u32::from(matches!(kind, EntityType::Global(_)));
                        imports_memory |= matches!(kind, EntityType::Memory(_));
                        // A library asks for its own sizes, which may exceed those that the loader declares.
                        match &mut kind {
                            EntityType::Memory(memory) if is_relocatable => memory.minimum = 0,
                            EntityType::Table(table) if is_relocatable => table.minimum = 0,
                            _ => {}
                        }
                        survey.imports.import(import.module, import.name, kind);
                    }
                }
                Payload::MemorySection(section) => {
                    for memory in section {
                        let memory = RoundtripReencoder.memory_type(memory?)?;
                        ensure!(survey.memory.is_none() && !imports_memory, "a module has several memories");
                        ensure!(!memory.memory64 && !memory.shared, "a memory is shared, or has 64 bits");
                        survey.imports.import(state::IMPORT, state::MEMORY, EntityType::Memory(memory));
                        survey.memory = Some(memory);
                    }
                }
                Payload::GlobalSection(section) => {
                    for (global, index) in section.into_iter().zip(next_global..) {
                        let kind = RoundtripReencoder.global_type(global?.ty)?;
                        if kind.mutable {
                            survey.exports.export(&global_name(index), ExportKind::Global, index);
                            survey.hooks.mutable_globals.push((index, kind));
                        }
                    }
                }
                Payload::ExportSection(section) => {
                    let functions =
                        || section.clone().into_iter().flatten().filter(|export| export.kind == ExternalKind::Func);
                    [survey.hooks.is_adapter, survey.hooks.is_libc] =
                        [RESET_ADAPTER, RESET_LIBC].map(|name| functions().any(|export| export.name == name));
                    RoundtripReencoder.parse_export_section(&mut survey.exports, section)?;
                }
                Payload::StartSection { func, .. } => {
                    survey.exports.export(START, ExportKind::Func, func);
                    survey.hooks.has_start = true;
                }
                Payload::DataSection(section) => section.into_iter().try_for_each(|data| survey.add_data(data?))?,
                Payload::CustomSection(section) => survey.is_library |= section.name() == "dylink.0",
                Payload::CodeSectionEntry(body) => {
                    for operator in body.get_operators_reader()? {
                        ensure!(!changes_table(&operator?), "a function changes a table");
                    }
                }
                _ => {}
            }
        }
        Ok(survey)
    }

    /// An active segment leaves an empty one behind, so that the others keep their numbers.
    fn add_data(&mut self, segment: wasmparser::Data<'a>) -> Result<()> {
        use Operator::{End, GlobalGet, I32Add, I32Const};
        let DataKind::Active { offset_expr, .. } = segment.kind else {
            self.passive_data.passive(segment.data.iter().copied());
            return Ok(());
        };
        ensure!(self.memory.is_some() || self.is_relocatable, "a module writes data into another's memory");
        let operators = offset_expr.get_operators_reader().into_iter().collect::<Result<Vec<_>, _>>()?;
        let place = match (self.is_relocatable, &operators[..]) {
            (false, [I32Const { value }, End]) | (true, [GlobalGet { .. }, I32Const { value }, I32Add, End]) => *value,
            (true, [GlobalGet { .. }, End]) => 0,
            _ => bail!("a data segment has no fixed place"),
        };
        self.data.push((place, segment.data));
        self.passive_data.passive([]);
        Ok(())
    }

    /// The rewritten module imports the memory that it defined, and exports its mutable globals and its start function, which
    /// no longer runs by itself. No function's body changes.
    pub fn rewritten(&self) -> Module {
        use SectionId::*;
        let mut module = Module::new();
        for id in [Type, Import, Function, Table, Tag, Global, Export, Element, DataCount, Code, Data, Custom] {
            match id {
                Import => _ = module.section(&self.imports),
                Export => _ = module.section(&self.exports),
                Data => _ = module.section(&self.passive_data),
                _ => self.sections.iter().filter(|raw| raw.id == id as u8).for_each(|raw| _ = module.section(raw)),
            }
        }
        module
    }
}

fn changes_table(operator: &Operator<'_>) -> bool {
    use Operator::*;
    matches!(operator, TableSet { .. } | TableGrow { .. } | TableFill { .. } | TableCopy { .. } | TableInit { .. })
}
