//! Linking a package's shared libraries into a loader, by the convention that `wasm-ld -shared` follows.
//!
//! The result is a small component that imports every library as a module, the loader's own included, so each is
//! compiled once. It starts from the loader's base state, unchanged.

mod directory;
mod initializer;
mod input;
mod interface;
mod layout;
mod library;
mod plan;
mod symbols;

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, ensure};
pub use input::write_part;
pub use library::rewrite_library;
use wasm_encoder::{ExportKind, ModuleSection};

use self::{
    input::Input,
    interface::{Import, Interface},
    library::Library,
    plan::{Binding, Plan},
    symbols::{Loader, Owner},
};
use crate::{
    assembly::Assembly,
    component::{LOADER_LIBRARY_PREFIX, Split, loader_library_name},
    survey::Hooks,
};

/// The name under which a linked loader imports a library, by its place in the list.
pub fn library_import_name(index: usize) -> String {
    format!("scission-added-library-n{index}")
}

/// Whether this is a name under which a rewritten loader exports one of its own libraries, and a linked one imports it.
pub fn is_loader_library(name: &str) -> bool {
    name.starts_with(LOADER_LIBRARY_PREFIX)
}

/// Returns the linked loader. `write_part` describes the input.
pub fn link(input: &[u8]) -> Result<Vec<u8>> {
    let input = Input::parse(input)?;
    let parse = |&(name, module)| Ok((name, Library::parse(module).with_context(|| String::from(name))?.0));
    let libraries = input.libraries.iter().map(parse).collect::<Result<Vec<_>>>()?;

    let mut interfaces = HashMap::new();
    let mut split = Split::of(input.loader, |assembly, index, module| {
        let interface = Interface::of(module.as_slice())?;
        match interface.room {
            Some(_) => assembly.import_module(&loader_library_name(index), &interface.module_type()),
            None => _ = assembly.component.section(&ModuleSection(module)),
        }
        interfaces.insert(index, interface);
        Ok(())
    })?;
    let loader = loader_of(&split, interfaces)?;
    add_libraries(&mut split.assembly, &loader, &libraries)?;
    split.finish(&[])
}

fn loader_of(split: &Split<'_>, mut interfaces: HashMap<u32, Interface>) -> Result<Loader> {
    let main = split.instances.iter().find(|instance| instance.has_memory).context("the loader has no memory")?;
    let main_interface = interfaces.remove(&main.module).context("a module is missing")?;
    let libraries: Vec<_> = (split.instances.iter())
        .filter_map(|instance| {
            let interface = interfaces.get(&instance.module).filter(|interface| interface.room.is_some())?;
            Some((instance.index, *split.names.get(&instance.index)?, interface))
        })
        .collect();
    ensure!(!libraries.is_empty(), "the environment's runtime is not made of shared libraries, so it can link none");
    Loader::new(main.index, main_interface, &libraries)
}

fn add_libraries(assembly: &mut Assembly, loader: &Loader, libraries: &[(&str, Library<'_>)]) -> Result<()> {
    let (plan, mut layout) = Plan::new(loader, libraries)?;
    let bindings = (0..libraries.len()).map(|index| plan.bind(index, &mut layout)).collect::<Result<Vec<_>>>()?;
    let initializer = plan.initializer(&mut layout)?;

    let module = assembly.add_module(&layout.module());
    let layout_instance = assembly.instantiate(module, [("env".into(), loader.main_instance)]);
    let mut instances = Vec::new();
    for (index, ((_, library), bindings)) in libraries.iter().zip(bindings).enumerate() {
        let module = assembly.add_imported_module(&library_import_name(index), &library.interface.module_type());
        let arguments = arguments(assembly, library.interface.imports.iter().zip(bindings), layout_instance);
        let instance = assembly.instantiate(module, arguments);
        // The initializer calls the library's start function, once its data is there.
        let mutable_globals = library.survey.hooks.mutable_globals.clone();
        assembly.hooks.push((instance, Hooks { mutable_globals, ..Hooks::default() }));
        instances.push(instance);
    }
    let (module, imported) = initializer.module(&layout, |owner| match owner {
        Owner::Loader(instance) => instance,
        Owner::Added(index) => instances[index],
    });
    let module = assembly.add_module(&module);
    let instance = assembly.instantiate(module, imported.into_iter().map(|index| (index.to_string(), index)));
    assembly.hooks.push((instance, Hooks { has_start: true, ..Hooks::default() }));
    Ok(())
}

/// Makes an instance for each module name that the imports use.
fn arguments<'a>(
    assembly: &mut Assembly,
    imports: impl Iterator<Item = (&'a Import, Binding)>,
    layout_instance: u32,
) -> Vec<(String, u32)> {
    let mut modules = BTreeMap::<&str, Vec<(&str, ExportKind, u32)>>::new();
    for (import, (instance, export)) in imports {
        let kind = import.item.kind();
        let index = assembly.alias(instance.unwrap_or(layout_instance), kind, &export);
        modules.entry(&import.module).or_default().push((&import.name, kind, index));
    }
    modules.into_iter().map(|(name, items)| (name.into(), assembly.instance_of_items(items))).collect()
}
