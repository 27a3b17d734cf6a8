//! Splitting a loader's component into its code and its base state.

use anyhow::{Context, Result, bail, ensure};
use wasm_encoder::{
    Alias, CanonicalFunctionSection, CanonicalOption, Component, ComponentAliasSection, ComponentExportKind,
    ComponentExportSection, ComponentImportSection, ComponentTypeRef, ComponentTypeSection, ComponentValType,
    CoreTypeSection, ExportKind, InstanceSection, MemoryType, ModuleArg, ModuleSection, ModuleType, PrimitiveValType,
    RawSection,
    reencode::{Reencode, ReencodeComponent},
};
use wasmparser::{Instance, Parser, Payload, Validator, types::TypesRef};

use crate::{
    glue::{AFTER_LOCATE_EXPORT, CAPTURE_EXPORT, LOCATE_EXPORT, glue},
    state,
    survey::Survey,
};

/// A loader asks for snapshots by exporting this.
pub const SNAPSHOTS_INTERFACE: &str = "scission:runtime/snapshots@1.0.0";

/// The state's module and instance come first, so all others move up by one.
struct Shifted;

impl Reencode for Shifted {
    type Error = std::convert::Infallible;
}

impl ReencodeComponent for Shifted {
    fn module_index(&mut self, index: u32) -> u32 {
        index + 1
    }

    fn instance_index(&mut self, index: u32) -> u32 {
        index + 1
    }
}

/// The component's own sections, without those of the modules and components inside it.
fn outermost(component: &[u8]) -> Result<Vec<Payload<'_>>> {
    let (mut sections, mut enclosing) = (Vec::new(), 0);
    for payload in Parser::new(0).parse_all(component) {
        match payload? {
            Payload::Version { .. } => enclosing += 1,
            Payload::End(_) => enclosing -= 1,
            section if enclosing == 1 => sections.push(section),
            Payload::InstanceSection(_) => bail!("the loader is composed of several components"),
            _ => {}
        }
    }
    Ok(sections)
}

/// Returns the module that holds the loader's initial memory, for the code of `rewrite_loader` to import. If the loader
/// cannot be rewritten, the module has no memory, and its name is the reason.
pub fn extract_base_state(component: &[u8]) -> Result<Vec<u8>> {
    let sections = outermost(component)?;
    // The host trusts that export, so it must be the one that `rewrite_loader` adds.
    ensure!(!exports(&sections, CAPTURE_EXPORT), "the export name {CAPTURE_EXPORT} is reserved");
    if let Err(error) = rewrite_loader(component) {
        return Ok(state::absent(&error.to_string()));
    }
    for module in modules(component, &sections) {
        if let Survey { memory: Some(memory), data, .. } = Survey::of(module)? {
            return Ok(state::base(memory, &data));
        }
    }
    bail!("the loader has no memory")
}

fn exports(sections: &[Payload<'_>], name: &str) -> bool {
    sections.iter().any(|section| match section {
        Payload::ComponentExportSection(exports) => {
            exports.clone().into_iter().flatten().any(|export| export.name.name == name)
        }
        _ => false,
    })
}

fn modules<'a>(component: &'a [u8], sections: &[Payload<'a>]) -> impl Iterator<Item = &'a [u8]> {
    sections.iter().filter_map(|section| match section {
        Payload::ModuleSection { unchecked_range, .. } => component.get(unchecked_range.clone()),
        _ => None,
    })
}

/// Returns the loader as a component that imports its memory. Fails if the loader does not ask for snapshots, or has
/// state that one would lose.
pub fn rewrite_loader(component: &[u8]) -> Result<Vec<u8>> {
    let sections = outermost(component)?;
    ensure!(exports(&sections, SNAPSHOTS_INTERFACE), "the loader does not export {SNAPSHOTS_INTERFACE}");
    let has_core_types = sections.iter().any(|section| matches!(section, Payload::CoreTypeSection(_)));
    ensure!(!has_core_types, "the loader has core types of its own");
    let types = Validator::new().validate_all(component)?;
    let surveys = modules(component, &sections).map(Survey::of).collect::<Result<Vec<_>>>()?;
    ensure!(surveys.len() as u32 == types.as_ref().module_count(), "the loader passes modules around");
    let memory = surveys.iter().find_map(|survey| survey.memory).context("the loader has no memory")?;

    let (mut code, mut modules, mut instances, mut next) = (importing_state(memory), surveys.iter(), Vec::new(), 1..);
    for section in sections {
        match section {
            Payload::ModuleSection { .. } => {
                code.section(&ModuleSection(&modules.next().context("a module is missing")?.rewritten()));
            }
            Payload::InstanceSection(section) => {
                let mut written = InstanceSection::new();
                for (instance, index) in section.into_iter().zip(&mut next) {
                    match instance? {
                        Instance::Instantiate { module_index, args } => {
                            let survey = &surveys[module_index as usize];
                            let own = args.iter().map(|argument| (argument.name, argument.index + 1));
                            let all: Vec<_> = own.chain(survey.memory.map(|_| (state::IMPORT, 0))).collect();
                            let all = all.into_iter().map(|(name, index)| (name, ModuleArg::Instance(index)));
                            written.instantiate(module_index + 1, all);
                            instances.push((index, survey));
                        }
                        of_exports => Shifted.parse_instance(&mut written, of_exports)?,
                    }
                }
                code.section(&written);
            }
            aliases @ Payload::ComponentAliasSection(_) => {
                Shifted.parse_component_payload(&mut code, aliases, component)?
            }
            // Custom sections name things by their old indices, so they are dropped.
            Payload::CustomSection(_) => {}
            other => {
                let (id, range) = other.as_section().context("a section is unknown")?;
                code.section(&RawSection { id, data: &component[range] });
            }
        }
    }
    let memories = instances.iter().filter(|(_, survey)| survey.memory.is_some()).count();
    ensure!(memories == 1, "the loader has several memories");
    add_glue(&mut code, types.as_ref(), memory, &instances)?;
    let code = code.finish();
    Validator::new().validate_all(&code)?;
    Ok(code)
}

fn importing_state(memory: MemoryType) -> Component {
    let (mut component, mut types, mut kind) = (Component::new(), CoreTypeSection::new(), ModuleType::new());
    state::exports(memory).into_iter().for_each(|(name, export)| _ = kind.export(name, export));
    types.ty().module(&kind);
    component
        .section(&types)
        .section(ComponentImportSection::new().import(state::IMPORT, ComponentTypeRef::Module(0)))
        .section(InstanceSection::new().instantiate::<_, &str>(0, []));
    component
}

/// `before` counts what the component had before it was changed.
fn add_glue(
    component: &mut Component,
    before: TypesRef<'_>,
    memory: MemoryType,
    instances: &[(u32, &Survey<'_>)],
) -> Result<()> {
    let named = instances.iter().map(|(index, _)| (index.to_string(), ModuleArg::Instance(*index)));
    let arguments: Vec<_> = named.chain([(state::IMPORT.into(), ModuleArg::Instance(0))]).collect();
    let export = |instance, kind, name| Alias::CoreInstanceExport { instance, kind, name };
    let (mut types, bytes) = (ComponentTypeSection::new(), before.component_type_count());
    types.defined_type().list(PrimitiveValType::U8);
    types.function().params::<_, ComponentValType>([]).result(Some(ComponentValType::Type(bytes)));
    let (glue_instance, mut aliases) = (before.core_instance_count() + 1, ComponentAliasSection::new());
    aliases.alias(export(0, ExportKind::Memory, state::MEMORY));
    for name in [CAPTURE_EXPORT, LOCATE_EXPORT, AFTER_LOCATE_EXPORT] {
        aliases.alias(export(glue_instance, ExportKind::Func, name));
    }
    let (core, in_memory) = (before.function_count(), CanonicalOption::Memory(before.memory_count()));
    let mut lifted = CanonicalFunctionSection::new();
    lifted.lift(core, bytes + 1, [in_memory]);
    lifted.lift(core + 1, bytes + 1, [in_memory, CanonicalOption::PostReturn(core + 2)]);
    let mut exports = ComponentExportSection::new();
    for (name, index) in [CAPTURE_EXPORT, LOCATE_EXPORT].into_iter().zip(before.component_function_count()..) {
        exports.export(name, ComponentExportKind::Func, index, None);
    }
    component
        .section(&ModuleSection(&glue(memory, instances)?))
        .section(InstanceSection::new().instantiate(before.module_count() + 1, arguments))
        .section(&aliases)
        .section(&types)
        .section(&lifted)
        .section(&exports);
    Ok(())
}

#[cfg(test)]
mod tests {
    use wasm_encoder::{MemorySection, Module};

    use super::*;

    fn component_exporting(name: &str) -> Vec<u8> {
        let memory = MemoryType { minimum: 1, maximum: None, memory64: false, shared: false, page_size_log2: None };
        let mut component = Component::new();
        component
            .section(&ModuleSection(Module::new().section(MemorySection::new().memory(memory))))
            .section(ComponentExportSection::new().export(name, ComponentExportKind::Module, 0, None));
        component.finish()
    }

    #[test]
    fn a_component_that_brings_its_own_capture_gets_no_state() {
        assert!(extract_base_state(&component_exporting("other")).is_ok());
        let error = extract_base_state(&component_exporting(CAPTURE_EXPORT)).unwrap_err();
        assert_eq!(error.to_string(), "the export name scission-capture is reserved");
    }
}
