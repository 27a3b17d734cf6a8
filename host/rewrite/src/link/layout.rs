//! The module that is instantiated before the added libraries. It makes room in the table, and exports their addresses
//! and a stub for each function that one of them imports from another, which may not exist yet.

use std::{collections::HashMap, hash::Hash};

use wasm_encoder::{
    CodeSection, ConstExpr, ExportKind, ExportSection, FuncType, Function, FunctionSection, GlobalSection, GlobalType,
    HeapType, ImportSection, Module, RefType, StartSection, TableType, TypeSection, ValType,
};

use super::symbols::{Owner, TABLE};

pub const ANY_TABLE: TableType =
    TableType { element_type: RefType::FUNCREF, table64: false, minimum: 0, maximum: None, shared: false };

/// Distinct values, numbered in the order in which they first came.
pub struct Numbered<T> {
    pub values: Vec<T>,
    numbers: HashMap<T, u32>,
}

impl<T: Clone + Eq + Hash> Numbered<T> {
    pub fn new() -> Self {
        Self { values: Vec::new(), numbers: HashMap::new() }
    }

    pub fn number(&mut self, value: T) -> u32 {
        *self.numbers.entry(value).or_insert_with_key(|value| {
            self.values.push(value.clone());
            self.values.len() as u32 - 1
        })
    }
}

pub struct Layout {
    /// The table's size in the loader alone.
    loader_slots: u32,
    /// Where `slots` begin, after the libraries' own parts of the table.
    pub first_slot: u32,
    pub slots: Numbered<(Owner, String, FuncType)>,
    /// Each has a value, and says whether it is imported as mutable. No library sets one, so snapshots leave them out.
    globals: Numbered<(u32, bool)>,
    /// Each calls a slot or, if it stands for a missing weak symbol, traps.
    stubs: Numbered<(FuncType, Option<u32>)>,
}

impl Layout {
    pub fn new(loader_slots: u32, first_slot: u32) -> Self {
        Self { loader_slots, first_slot, slots: Numbered::new(), globals: Numbered::new(), stubs: Numbered::new() }
    }

    /// Gives the function an address.
    pub fn slot(&mut self, owner: Owner, name: &str, signature: &FuncType) -> u32 {
        self.first_slot + self.slots.number((owner, name.into(), signature.clone()))
    }

    /// Returns the name of the export.
    pub fn global(&mut self, value: u32, is_mutable: bool) -> String {
        global_name(self.globals.number((value, is_mutable)))
    }

    /// Returns the name of the export.
    pub fn stub(&mut self, signature: &FuncType, slot: Option<u32>) -> String {
        stub_name(self.stubs.number((signature.clone(), slot)))
    }

    /// The module imports the table from `env`. Its start function runs in every instance, even on a snapshot.
    pub fn module(&self) -> Module {
        let (mut types, mut functions, mut code) = (TypeSection::new(), FunctionSection::new(), CodeSection::new());
        let (mut globals, mut exports) = (GlobalSection::new(), ExportSection::new());
        for ((signature, slot), index) in self.stubs.values.iter().zip(0..) {
            types.ty().func_type(signature);
            functions.function(index);
            code.function(&stub(signature, index, *slot));
            exports.export(&stub_name(index), ExportKind::Func, index);
        }
        for (&(value, mutable), index) in self.globals.values.iter().zip(0..) {
            let kind = GlobalType { val_type: ValType::I32, mutable, shared: false };
            globals.global(kind, &ConstExpr::i32_const(value.cast_signed()));
            exports.export(&global_name(index), ExportKind::Global, index);
        }
        let (mut start, start_index) = (Function::new([]), types.len());
        let added = self.first_slot - self.loader_slots + self.slots.values.len() as u32;
        start.instructions().ref_null(HeapType::FUNC).i32_const(added.cast_signed()).table_grow(0).drop().end();
        types.ty().function([], []);

        let mut module = Module::new();
        module
            .section(&types)
            .section(ImportSection::new().import("env", TABLE, ANY_TABLE))
            .section(functions.function(start_index))
            .section(&globals)
            .section(&exports)
            .section(&StartSection { function_index: start_index })
            .section(code.function(&start));
        module
    }
}

fn global_name(index: u32) -> String {
    format!("g{index}")
}

fn stub_name(index: u32) -> String {
    format!("f{index}")
}

fn stub(signature: &FuncType, type_index: u32, slot: Option<u32>) -> Function {
    let mut function = Function::new([]);
    let mut body = function.instructions();
    match slot {
        Some(slot) => {
            (0..signature.params().len() as u32).for_each(|parameter| _ = body.local_get(parameter));
            body.i32_const(slot.cast_signed()).call_indirect(0, type_index).end()
        }
        None => body.unreachable().end(),
    };
    function
}
