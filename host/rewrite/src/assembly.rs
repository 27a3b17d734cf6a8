//! A component that is being written, with the sizes of its core index spaces.

use wasm_encoder::{
    Alias, Component, ComponentAliasSection, ComponentImportSection, ComponentTypeRef, CoreTypeSection, ExportKind,
    InstanceSection, Module, ModuleArg, ModuleSection, ModuleType,
};
use wasmparser::types::TypesRef;

use crate::survey::Hooks;

pub struct Assembly {
    pub component: Component,
    /// What the glue must do for each core instance.
    pub hooks: Vec<(u32, Hooks)>,
    core_types: u32,
    // These count all that the loader has from the start, so use them only once all of it has been written.
    modules: u32,
    instances: u32,
    functions: u32,
    globals: u32,
    memories: u32,
    tables: u32,
}

fn next(count: &mut u32) -> u32 {
    *count += 1;
    *count - 1
}

impl Assembly {
    /// Begins a component that will hold a state's module and instance, and then all that the loader has.
    pub fn for_loader(loader: TypesRef<'_>) -> Self {
        Self {
            component: Component::new(),
            hooks: Vec::new(),
            core_types: 0,
            modules: loader.module_count() + 1,
            instances: loader.core_instance_count() + 1,
            functions: loader.function_count(),
            globals: loader.global_count(),
            memories: loader.memory_count(),
            tables: loader.table_count(),
        }
    }

    /// Writes an import in the place of a module that is counted already.
    pub fn import_module(&mut self, name: &str, kind: &ModuleType) {
        let mut types = CoreTypeSection::new();
        types.ty().module(kind);
        let kind = ComponentTypeRef::Module(next(&mut self.core_types));
        self.component.section(&types).section(ComponentImportSection::new().import(name, kind));
    }

    pub fn add_imported_module(&mut self, name: &str, kind: &ModuleType) -> u32 {
        self.import_module(name, kind);
        next(&mut self.modules)
    }

    pub fn add_module(&mut self, module: &Module) -> u32 {
        self.component.section(&ModuleSection(module));
        next(&mut self.modules)
    }

    pub fn instantiate(&mut self, module: u32, arguments: impl IntoIterator<Item = (String, u32)>) -> u32 {
        let arguments: Vec<_> = arguments.into_iter().map(|(name, index)| (name, ModuleArg::Instance(index))).collect();
        self.component.section(InstanceSection::new().instantiate(module, arguments));
        next(&mut self.instances)
    }

    pub fn instance_of_items(&mut self, items: Vec<(&str, ExportKind, u32)>) -> u32 {
        self.component.section(InstanceSection::new().export_items(items));
        next(&mut self.instances)
    }

    /// Gives a core instance's export an index.
    pub fn alias(&mut self, instance: u32, kind: ExportKind, name: &str) -> u32 {
        self.component.section(ComponentAliasSection::new().alias(Alias::CoreInstanceExport { instance, kind, name }));
        next(match kind {
            ExportKind::Global => &mut self.globals,
            ExportKind::Memory => &mut self.memories,
            ExportKind::Table => &mut self.tables,
            ExportKind::Func | ExportKind::Tag => &mut self.functions,
        })
    }
}
