//! The symbols that a loader and the added libraries define.

use std::collections::HashMap;

use anyhow::{Context, Result};
use wasm_encoder::{FuncType, GlobalType};

use super::interface::{Interface, Item};

pub const MEMORY: &str = "memory";
pub const TABLE: &str = "__indirect_function_table";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Owner {
    /// One of the loader's own libraries, by its instance.
    Loader(u32),
    /// An added library, by its place in the list.
    Added(usize),
}

#[derive(Clone)]
pub enum Symbol {
    Function(Owner, FuncType),
    Address(u32),
}

/// The symbols that a library exports, once its data lies at `memory_base`.
pub fn exported(library: &Interface, owner: Owner, memory_base: u32) -> impl Iterator<Item = (&str, Symbol)> {
    library.exports.iter().filter_map(move |(name, item)| match item {
        Item::Function(signature) => Some((name.as_str(), Symbol::Function(owner, signature.clone()))),
        Item::Global(GlobalType { mutable: false, .. }, Some(offset)) => {
            Some((name, Symbol::Address(memory_base.wrapping_add(*offset))))
        }
        _ => None,
    })
}

/// A loader as wit-component's linker makes one. Its main module has the memory, the table, and globals named
/// `LIBRARY:memory_base` and `LIBRARY:SYMBOL`, which hold the addresses that the linker chose.
pub struct Loader {
    pub main_instance: u32,
    pub main: Interface,
    pub symbols: HashMap<String, Symbol>,
    /// The functions that have an address already. Programs compare addresses, so none may get a second.
    pub slots: HashMap<String, u32>,
}

impl Loader {
    /// Each library comes with its instance and its name. If two define a symbol, the first wins.
    pub fn new(main_instance: u32, main: Interface, libraries: &[(u32, &str, &Interface)]) -> Result<Self> {
        let value_of = |item: &Item| if let Item::Global(_, value) = item { *value } else { None };
        let mut symbols = HashMap::new();
        for (instance, name, library) in libraries {
            let base = main.exports.get(&format!("{name}:memory_base")).and_then(value_of);
            let base = base.with_context(|| format!("the loader does not say where {name} lies"))?;
            for (name, symbol) in exported(library, Owner::Loader(*instance), base) {
                symbols.entry(name.to_owned()).or_insert(symbol);
            }
        }
        let slots = main.exports.iter().filter_map(|(key, item)| {
            let (_, name) = key.rsplit_once(':')?;
            matches!(symbols.get(name)?, Symbol::Function(..)).then_some((name.to_owned(), value_of(item)?))
        });
        Ok(Self { slots: slots.collect(), main_instance, main, symbols })
    }

    /// The sizes that the memory, in pages, and the table start with.
    pub fn sizes(&self) -> Result<(u64, u64)> {
        match (self.main.exports.get(MEMORY), self.main.exports.get(TABLE)) {
            (Some(Item::Memory(memory)), Some(Item::Table(table))) => Some((memory.minimum, table.minimum)),
            _ => None,
        }
        .context("the loader does not export its memory and its table")
    }
}
