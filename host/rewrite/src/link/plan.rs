//! Deciding where each added library lies, and what each of its imports means.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};

use super::{
    directory::{self, Directory, SET_LIBRARIES},
    initializer::Initializer,
    interface::{Import, Item},
    layout::Layout,
    library::Library,
    symbols::{Loader, Owner, Symbol, exported},
};
use crate::{state::PAGE_BYTES, survey::START};

/// No address or slot may reach this, so that adding to one cannot overflow.
const MAX_ADDRESS: u64 = 1 << 31;
const MAX_NAMED_SYMBOLS: usize = 8;
/// Each step runs in every library before the next. Of a step's names, only the first that a library exports is called.
const STEPS: [&[&str]; 3] = [&[START], &["__wasm_apply_data_relocs"], &["_initialize", "__wasm_call_ctors"]];

/// Where an import comes from: an instance of the loader, or else the layout, and the name of the export.
pub type Binding = (Option<u32>, String);

struct Placed<'a> {
    name: &'a str,
    library: &'a Library<'a>,
    memory_base: u32,
    table_base: u32,
    symbols: HashMap<&'a str, Symbol>,
}

pub struct Plan<'a> {
    loader: &'a Loader,
    placed: Vec<Placed<'a>>,
    loader_pages: u32,
    memory_end: u64,
}

/// Takes `size` units from `end`, aligned to a power of two, and returns where they start.
fn allocate(end: &mut u64, size: u64, alignment_log2: u32) -> Result<u32> {
    let start = end.next_multiple_of(1 << alignment_log2.min(31));
    *end = start + size;
    ensure!(*end < MAX_ADDRESS, "the libraries do not fit in a function's memory");
    Ok(start as u32)
}

impl<'a> Plan<'a> {
    /// The libraries go after all that the loader has, so nothing in its initial memory moves.
    pub fn new(loader: &'a Loader, libraries: &'a [(&'a str, Library<'a>)]) -> Result<(Self, Layout)> {
        let (pages, slots) = loader.sizes()?;
        let (mut memory_end, mut table_end, mut placed) = (pages * PAGE_BYTES as u64, slots, Vec::new());
        for (index, (name, library)) in libraries.iter().enumerate() {
            let memory_base =
                allocate(&mut memory_end, library.room.memory_size.into(), library.room.memory_alignment)?;
            let table_base = allocate(&mut table_end, library.room.table_size.into(), library.room.table_alignment)?;
            let symbols = exported(&library.interface, Owner::Added(index), memory_base).collect();
            placed.push(Placed { name, library, memory_base, table_base, symbols });
        }
        Ok((
            Self { loader, placed, loader_pages: pages as u32, memory_end },
            Layout::new(slots as u32, table_end as u32),
        ))
    }

    /// Returns a binding for each of a library's imports.
    pub fn bind(&self, index: usize, layout: &mut Layout) -> Result<Vec<Binding>> {
        let (placed, mut bindings, mut missing) = (&self.placed[index], Vec::new(), Vec::new());
        for import in &placed.library.interface.imports {
            match self.binding(placed, import, layout).with_context(|| placed.name.to_owned())? {
                Some(binding) => bindings.push(binding),
                None => missing.push(symbol_name(import)),
            }
        }
        if !missing.is_empty() {
            missing.sort();
            missing.dedup();
            let rest = missing.len().saturating_sub(MAX_NAMED_SYMBOLS);
            let rest = if rest > 0 { format!(" and {rest} more") } else { String::new() };
            missing.truncate(MAX_NAMED_SYMBOLS);
            let (name, missing) = (placed.name, missing.join(", "));
            bail!("{name} needs {missing}{rest}, which neither the environment nor the package's libraries define");
        }
        Ok(bindings)
    }

    fn find<'s>(&'s self, importer: &'s Placed<'a>, name: &str) -> Option<&'s Symbol> {
        let in_any = || self.placed.iter().find_map(|placed| placed.symbols.get(name));
        importer.symbols.get(name).or_else(|| self.loader.symbols.get(name)).or_else(in_any)
    }

    fn address(&self, name: &str, symbol: &Symbol, layout: &mut Layout) -> u32 {
        match (symbol, self.loader.slots.get(name)) {
            (Symbol::Address(address), _) => *address,
            (Symbol::Function(Owner::Loader(_), _), Some(slot)) => *slot,
            (Symbol::Function(owner, signature), _) => layout.slot(*owner, name, signature),
        }
    }

    fn binding(&self, importer: &Placed<'a>, import: &Import, layout: &mut Layout) -> Result<Option<Binding>> {
        let name = symbol_name(import);
        let (symbol, is_weak) = (self.find(importer, &name), importer.library.interface.weak.contains(&import.name));
        let export = match (import.module.as_str(), &import.item, symbol) {
            (_, Item::Function(wanted), Some(Symbol::Function(owner, signature))) => {
                ensure!(wanted == signature, "it calls {name} with other types than that function takes and returns");
                match *owner {
                    Owner::Loader(instance) => return Ok(Some((Some(instance), name))),
                    Owner::Added(_) => {
                        let slot = layout.slot(*owner, &name, signature);
                        layout.stub(signature, Some(slot))
                    }
                }
            }
            (_, Item::Function(wanted), None) if is_weak => layout.stub(wanted, None),
            ("GOT.mem" | "GOT.func", Item::Global(global, _), Some(symbol)) => {
                let address = self.address(&name, symbol, layout);
                layout.global(address, global.mutable)
            }
            ("GOT.mem" | "GOT.func", Item::Global(global, _), None) if is_weak => layout.global(0, global.mutable),
            ("env", Item::Global(global, _), _) if name == "__memory_base" => {
                layout.global(importer.memory_base, global.mutable)
            }
            ("env", Item::Global(global, _), _) if name == "__table_base" => {
                layout.global(importer.table_base, global.mutable)
            }
            (_, Item::Function(_), _) => return Ok(None),
            // The memory, the table, and the stack's pointer and bounds.
            (_, item, _) => {
                let is_shared = self.loader.main.exports.get(&name).is_some_and(|own| own.kind() == item.kind());
                return Ok(is_shared.then_some((Some(self.loader.main_instance), name)));
            }
        };
        Ok(Some((None, export)))
    }

    pub fn initializer(&self, layout: &mut Layout) -> Result<Initializer<'a>> {
        let (mut data, mut calls, mut directory) = (Vec::new(), Vec::new(), Directory::new());
        for (index, Placed { name, library, memory_base, .. }) in self.placed.iter().enumerate() {
            data.extend(library.survey.data.iter().map(|&(offset, bytes)| (memory_base + offset as u32, bytes.into())));
            let symbols = exported(&library.interface, Owner::Added(index), *memory_base);
            let public = symbols.filter(|(name, _)| !STEPS.iter().any(|step| step.contains(name)));
            directory.insert(name, public.map(|(name, symbol)| (name, self.address(name, &symbol, layout))).collect());
        }
        let mut end = self.memory_end;
        let address = allocate(&mut end, 0, 2)?;
        let (bytes, root) = directory::encode(&directory, address);
        allocate(&mut end, bytes.len() as u64, 0)?;
        data.push((address, bytes.into()));

        let Some(Symbol::Function(libdl, _)) = self.loader.symbols.get(SET_LIBRARIES) else {
            bail!("the environment's runtime has no `dlopen`")
        };
        calls.push((*libdl, SET_LIBRARIES, Some(root)));
        for names in STEPS {
            for (index, placed) in self.placed.iter().enumerate() {
                let first = names.iter().find(|name| placed.symbols.contains_key(*name));
                calls.extend(first.map(|name| (Owner::Added(index), *name, None)));
            }
        }
        let pages = (self.loader_pages, end.div_ceil(PAGE_BYTES as u64) as u32);
        Ok(Initializer { main_instance: self.loader.main_instance, pages, data, calls })
    }
}

fn symbol_name(import: &Import) -> String {
    match import.module.as_str() {
        "env" | "GOT.mem" | "GOT.func" => import.name.clone(),
        module => format!("{module}.{}", import.name),
    }
}
