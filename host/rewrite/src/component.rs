//! Splitting a loader's component into its code and its base state.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use wasm_encoder::{
    CanonicalFunctionSection, CanonicalOption, ComponentExportKind, ComponentExportSection, ComponentTypeSection,
    ComponentValType, ExportKind, InstanceSection, MemoryType, Module, ModuleArg, ModuleSection, ModuleType,
    PrimitiveValType, RawSection,
    reencode::{Reencode, ReencodeComponent},
};
use wasmparser::{Instance, Parser, Payload, ValidPayload, Validator, types::Types};

use crate::{
    assembly::Assembly,
    glue::{AFTER_LOCATE_EXPORT, CAPTURE_EXPORT, LOCATE_EXPORT, glue},
    state,
    survey::Survey,
};

/// A loader asks for snapshots by exporting this.
pub const SNAPSHOTS_INTERFACE: &str = "scission:runtime/snapshots@1.0.0";

pub const LOADER_LIBRARY_PREFIX: &str = "scission-own-library-n";

pub fn loader_library_name(module: u32) -> String {
    format!("{LOADER_LIBRARY_PREFIX}{module}")
}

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

/// Returns the loader as a component that imports its memory, and exports its shared libraries for `link`. Fails if the
/// loader does not ask for snapshots, or has state that one would lose.
pub fn rewrite_loader(component: &[u8]) -> Result<Vec<u8>> {
    let split = Split::of(component, |assembly, _, module| {
        assembly.component.section(&ModuleSection(module));
        Ok(())
    })?;
    let libraries = split.libraries.clone();
    split.finish(&libraries)
}

/// One instantiation of a loader's module. Both indices are those of the rewritten component.
pub struct Instantiated {
    pub index: u32,
    pub module: u32,
    pub has_memory: bool,
}

/// A rewritten loader that still lacks its glue.
pub struct Split<'a> {
    pub assembly: Assembly,
    pub instances: Vec<Instantiated>,
    /// The last name by which each instance was passed to a module.
    pub names: HashMap<u32, &'a str>,
    /// The modules that are shared libraries.
    libraries: Vec<u32>,
    memory: MemoryType,
    before: Types,
}

impl<'a> Split<'a> {
    /// `put_module` must write each rewritten module, or an import of it. It is also given the module's index.
    pub fn of(
        component: &'a [u8],
        mut put_module: impl FnMut(&mut Assembly, u32, &Module) -> Result<()>,
    ) -> Result<Self> {
        let sections = outermost(component)?;
        ensure!(exports(&sections, SNAPSHOTS_INTERFACE), "the loader does not export {SNAPSHOTS_INTERFACE}");
        let has_core_types = sections.iter().any(|section| matches!(section, Payload::CoreTypeSection(_)));
        ensure!(!has_core_types, "the loader has core types of its own");
        let before = validate_structure(component)?;
        let surveys = modules(component, &sections).map(Survey::of).collect::<Result<Vec<_>>>()?;
        ensure!(surveys.len() as u32 == before.as_ref().module_count(), "the loader passes modules around");
        let memory = surveys.iter().find_map(|survey| survey.memory).context("the loader has no memory")?;
        let libraries =
            surveys.iter().zip(1..).filter(|(survey, _)| survey.is_library).map(|(_, index)| index).collect();
        let assembly = importing_state(&before, memory);
        let mut split = Self { assembly, instances: Vec::new(), names: HashMap::new(), libraries, memory, before };

        let (mut modules, mut instances) = (surveys.iter().zip(1..), 1..);
        for section in sections {
            match section {
                Payload::ModuleSection { .. } => {
                    let (survey, index) = modules.next().context("a module is missing")?;
                    put_module(&mut split.assembly, index, &survey.rewritten())?;
                }
                Payload::InstanceSection(section) => {
                    for (instance, index) in section.into_iter().zip(&mut instances) {
                        split.put_instance(instance?, index, &surveys)?;
                    }
                }
                aliases @ Payload::ComponentAliasSection(_) => {
                    Shifted.parse_component_payload(&mut split.assembly.component, aliases, component)?
                }
                // Custom sections name things by their old indices, so they are dropped.
                Payload::CustomSection(_) => {}
                other => {
                    let (id, range) = other.as_section().context("a section is unknown")?;
                    split.assembly.component.section(&RawSection { id, data: &component[range] });
                }
            }
        }
        let memories = split.instances.iter().filter(|instance| instance.has_memory).count();
        ensure!(memories == 1, "the loader has several memories");
        Ok(split)
    }

    fn put_instance(&mut self, instance: Instance<'a>, index: u32, surveys: &[Survey<'_>]) -> Result<()> {
        let mut written = InstanceSection::new();
        match instance {
            Instance::Instantiate { module_index, args } => {
                let (survey, module) = (&surveys[module_index as usize], module_index + 1);
                let own = args.iter().map(|argument| (argument.name, argument.index + 1));
                self.names.extend(own.clone().map(|(name, index)| (index, name)));
                let all: Vec<_> = own.chain(survey.memory.map(|_| (state::IMPORT, 0))).collect();
                written.instantiate(module, all.into_iter().map(|(name, index)| (name, ModuleArg::Instance(index))));
                self.instances.push(Instantiated { index, module, has_memory: survey.memory.is_some() });
                self.assembly.hooks.push((index, survey.hooks.clone()));
            }
            of_exports => Shifted.parse_instance(&mut written, of_exports)?,
        }
        self.assembly.component.section(&written);
        Ok(())
    }

    /// Adds the glue, and exports these modules.
    pub fn finish(self, exported: &[u32]) -> Result<Vec<u8>> {
        let Self { mut assembly, memory, before, .. } = self;
        let before = before.as_ref();
        let named: Vec<_> = assembly.hooks.iter().map(|(index, _)| (index.to_string(), *index)).collect();
        let module = assembly.add_module(&glue(memory, &assembly.hooks)?);
        let glue = assembly.instantiate(module, named.into_iter().chain([(state::IMPORT.into(), 0)]));
        let in_memory = CanonicalOption::Memory(assembly.alias(0, ExportKind::Memory, state::MEMORY));
        let [capture, locate, after_locate] = [CAPTURE_EXPORT, LOCATE_EXPORT, AFTER_LOCATE_EXPORT]
            .map(|name| assembly.alias(glue, ExportKind::Func, name));

        let (mut types, bytes) = (ComponentTypeSection::new(), before.component_type_count());
        types.defined_type().list(PrimitiveValType::U8);
        types.function().params::<_, ComponentValType>([]).result(Some(ComponentValType::Type(bytes)));
        let mut lifted = CanonicalFunctionSection::new();
        lifted.lift(capture, bytes + 1, [in_memory]);
        lifted.lift(locate, bytes + 1, [in_memory, CanonicalOption::PostReturn(after_locate)]);
        let mut exports = ComponentExportSection::new();
        for (name, index) in [CAPTURE_EXPORT, LOCATE_EXPORT].into_iter().zip(before.component_function_count()..) {
            exports.export(name, ComponentExportKind::Func, index, None);
        }
        for module in exported {
            exports.export(loader_library_name(*module).as_str(), ComponentExportKind::Module, *module, None);
        }
        assembly.component.section(&types).section(&lifted).section(&exports);
        let code = assembly.component.finish();
        validate_structure(&code)?;
        Ok(code)
    }
}

/// Validates all but the functions' bodies, which no rewriting changes, and which the compiler checks.
fn validate_structure(component: &[u8]) -> Result<Types> {
    let (mut validator, mut outermost) = (Validator::new(), None);
    for payload in Parser::new(0).parse_all(component) {
        if let ValidPayload::End(types) = validator.payload(&payload?)? {
            outermost = Some(types);
        }
    }
    outermost.context("the component is cut short")
}

fn importing_state(loader: &Types, memory: MemoryType) -> Assembly {
    let (mut assembly, mut kind) = (Assembly::for_loader(loader.as_ref()), ModuleType::new());
    state::exports(memory).into_iter().for_each(|(name, export)| _ = kind.export(name, export));
    assembly.import_module(state::IMPORT, &kind);
    assembly.component.section(InstanceSection::new().instantiate::<_, &str>(0, []));
    assembly
}

#[cfg(test)]
mod tests {
    use wasm_encoder::{Component, MemorySection};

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
