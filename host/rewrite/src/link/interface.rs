//! What a core module imports and exports, and the room that it needs if it is a shared library.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result, bail};
use wasm_encoder::{
    EntityType, ExportKind, FuncType, GlobalType, MemoryType, ModuleType, TableType,
    reencode::{Reencode, RoundtripReencoder},
};
use wasmparser::{
    ConstExpr, Dylink0Subsection, ExternalKind, KnownCustom, MemInfo, Operator, Parser, Payload, SymbolFlags, TypeRef,
};

const NO_EXCEPTIONS: &str = "it uses WebAssembly's exceptions, which the server lacks; compile it without them";

#[derive(Clone)]
pub enum Item {
    Function(FuncType),
    /// Holds the global's first value, if that is a constant.
    Global(GlobalType, Option<u32>),
    Memory(MemoryType),
    Table(TableType),
}

impl Item {
    pub fn kind(&self) -> ExportKind {
        match self {
            Self::Function(_) => ExportKind::Func,
            Self::Global(..) => ExportKind::Global,
            Self::Memory(_) => ExportKind::Memory,
            Self::Table(_) => ExportKind::Table,
        }
    }

    /// Also adds a function's type to the module's.
    fn declared_in(&self, module: &mut ModuleType) -> EntityType {
        match self {
            Self::Function(signature) => {
                module.ty().func_type(signature);
                EntityType::Function(module.type_count() - 1)
            }
            Self::Global(global, _) => (*global).into(),
            Self::Memory(memory) => (*memory).into(),
            Self::Table(table) => (*table).into(),
        }
    }
}

pub struct Import {
    pub module: String,
    pub name: String,
    pub item: Item,
}

#[derive(Default)]
pub struct Interface {
    pub imports: Vec<Import>,
    pub exports: BTreeMap<String, Item>,
    pub room: Option<MemInfo>,
    /// The imports that may be missing.
    pub weak: HashSet<String>,
}

/// A module's index spaces.
#[derive(Default)]
struct Spaces {
    types: Vec<FuncType>,
    functions: Vec<u32>,
    globals: Vec<Item>,
    memories: Vec<Item>,
    tables: Vec<Item>,
}

impl Spaces {
    fn add(&mut self, kind: TypeRef, value: Option<u32>) -> Result<Item> {
        let (space, item) = match kind {
            TypeRef::Func(signature) | TypeRef::FuncExact(signature) => {
                self.functions.push(signature);
                return self.function_of_type(signature);
            }
            TypeRef::Global(global) => {
                (&mut self.globals, Item::Global(RoundtripReencoder.global_type(global)?, value))
            }
            TypeRef::Memory(memory) => (&mut self.memories, Item::Memory(RoundtripReencoder.memory_type(memory)?)),
            TypeRef::Table(table) => (&mut self.tables, Item::Table(RoundtripReencoder.table_type(table)?)),
            TypeRef::Tag(_) => bail!(NO_EXCEPTIONS),
        };
        space.push(item.clone());
        Ok(item)
    }

    fn function_of_type(&self, index: u32) -> Result<Item> {
        self.types.get(index as usize).cloned().map(Item::Function).context("a function's type is missing")
    }

    fn get(&self, kind: ExternalKind, index: u32) -> Result<Item> {
        let space = match kind {
            ExternalKind::Func | ExternalKind::FuncExact => {
                let signature = self.functions.get(index as usize).context("an exported function is missing")?;
                return self.function_of_type(*signature);
            }
            ExternalKind::Global => &self.globals,
            ExternalKind::Memory => &self.memories,
            ExternalKind::Table => &self.tables,
            ExternalKind::Tag => bail!(NO_EXCEPTIONS),
        };
        space.get(index as usize).cloned().context("an export is missing")
    }
}

impl Interface {
    pub fn of(module: &[u8]) -> Result<Self> {
        let (mut interface, mut spaces) = (Self::default(), Spaces::default());
        for payload in Parser::new(0).parse_all(module) {
            match payload? {
                Payload::TypeSection(section) => {
                    for signature in section.into_iter_err_on_gc_types() {
                        spaces.types.push(RoundtripReencoder.func_type(signature?)?);
                    }
                }
                Payload::ImportSection(section) => {
                    for import in section.into_imports() {
                        let wasmparser::Import { module, name, ty } = import?;
                        let item = spaces.add(ty, None)?;
                        interface.imports.push(Import { module: module.into(), name: name.into(), item });
                    }
                }
                Payload::FunctionSection(section) => {
                    spaces.functions.extend(section.into_iter().collect::<Result<Vec<_>, _>>()?)
                }
                Payload::TableSection(section) => {
                    for table in section {
                        spaces.add(TypeRef::Table(table?.ty), None)?;
                    }
                }
                Payload::GlobalSection(section) => {
                    for global in section {
                        let global = global?;
                        spaces.add(TypeRef::Global(global.ty), constant(&global.init_expr))?;
                    }
                }
                Payload::ExportSection(section) => {
                    for export in section {
                        let export = export?;
                        interface.exports.insert(export.name.into(), spaces.get(export.kind, export.index)?);
                    }
                }
                Payload::CustomSection(section) => {
                    if let KnownCustom::Dylink0(mut parts) = section.as_known() {
                        parts.try_for_each(|part| part.map(|part| interface.add_dylink(part)))?;
                    }
                }
                _ => {}
            }
        }
        Ok(interface)
    }

    fn add_dylink(&mut self, part: Dylink0Subsection<'_>) {
        match part {
            Dylink0Subsection::MemInfo(room) => self.room = Some(room),
            Dylink0Subsection::ImportInfo(imports) => {
                let weak = imports.into_iter().filter(|import| import.flags.contains(SymbolFlags::BINDING_WEAK));
                self.weak.extend(weak.map(|import| import.field.into()));
            }
            _ => {}
        }
    }

    /// The type under which a component imports the module.
    pub fn module_type(&self) -> ModuleType {
        let mut module = ModuleType::new();
        for import in &self.imports {
            let kind = import.item.declared_in(&mut module);
            module.import(&import.module, &import.name, kind);
        }
        for (name, item) in &self.exports {
            let kind = item.declared_in(&mut module);
            module.export(name, kind);
        }
        module
    }
}

fn constant(expression: &ConstExpr<'_>) -> Option<u32> {
    let mut operators = expression.get_operators_reader();
    match (operators.read().ok()?, operators.read().ok()?) {
        (Operator::I32Const { value }, Operator::End) => Some(value.cast_unsigned()),
        _ => None,
    }
}
