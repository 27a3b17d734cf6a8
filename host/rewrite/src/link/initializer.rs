//! The module that is instantiated after the added libraries. In every instance it fills their slots of the table. Its
//! start function, which a snapshot skips, grows the memory, writes their data there, and starts them.

use std::borrow::Cow;

use wasm_encoder::{
    BlockType, CodeSection, ConstExpr, DataCountSection, DataSection, ElementSection, Elements, EntityType, ExportKind,
    ExportSection, FuncType, Function, FunctionSection, ImportSection, MemoryType, Module, TypeSection, ValType,
};

use super::{
    layout::{ANY_TABLE, Layout, Numbered},
    symbols::{MEMORY, Owner, TABLE},
};
use crate::survey::START;

const ANY_MEMORY: MemoryType =
    MemoryType { minimum: 0, maximum: None, memory64: false, shared: false, page_size_log2: None };

pub struct Initializer<'a> {
    pub main_instance: u32,
    /// The memory's size before and after, in pages.
    pub pages: (u32, u32),
    pub data: Vec<(u32, Cow<'a, [u8]>)>,
    /// The functions to call, in order, each with its argument if it takes one.
    pub calls: Vec<(Owner, &'a str, Option<u32>)>,
}

impl Initializer<'_> {
    /// The module imports from each instance, using that instance's index as the module name. Also returns those indices.
    pub fn module(&self, layout: &Layout, instance_of: impl Fn(Owner) -> u32) -> (Module, Vec<u32>) {
        let mut functions = Numbered::new();
        let slots: Vec<_> = layout.slots.values.iter().map(|function| functions.number(function.clone())).collect();
        let start = self.start(&mut functions);

        let (mut signatures, mut instances, mut imports) = (Numbered::new(), Numbered::new(), ImportSection::new());
        instances.number(self.main_instance);
        let main = self.main_instance.to_string();
        imports.import(&main, MEMORY, ANY_MEMORY).import(&main, TABLE, ANY_TABLE);
        for (owner, name, signature) in &functions.values {
            instances.number(instance_of(*owner));
            let kind = EntityType::Function(signatures.number(signature.clone()));
            imports.import(&instance_of(*owner).to_string(), name, kind);
        }
        let start_type = signatures.number(FuncType::new([], []));

        let (mut module, mut types, mut data) = (Module::new(), TypeSection::new(), DataSection::new());
        signatures.values.iter().for_each(|signature| types.ty().func_type(signature));
        self.data.iter().for_each(|(_, bytes)| _ = data.passive(bytes.iter().copied()));
        let first_slot = ConstExpr::i32_const(layout.first_slot.cast_signed());
        module
            .section(&types)
            .section(&imports)
            .section(FunctionSection::new().function(start_type))
            .section(ExportSection::new().export(START, ExportKind::Func, functions.values.len() as u32))
            .section(ElementSection::new().active(None, &first_slot, Elements::Functions(slots.into())))
            .section(&DataCountSection { count: data.len() })
            .section(CodeSection::new().function(&start))
            .section(&data);
        (module, instances.values)
    }

    fn start(&self, functions: &mut Numbered<(Owner, String, FuncType)>) -> Function {
        let (mut start, (before, after)) = (Function::new([]), self.pages);
        let mut body = start.instructions();
        // The addresses hold only if nothing has grown the memory yet.
        body.i32_const((after - before).cast_signed()).memory_grow(0).i32_const(before.cast_signed()).i32_ne();
        body.if_(BlockType::Empty).unreachable().end();
        for ((address, bytes), segment) in self.data.iter().zip(0..) {
            body.i32_const(address.cast_signed()).i32_const(0).i32_const(bytes.len() as i32).memory_init(0, segment);
        }
        for (owner, name, argument) in &self.calls {
            let signature = FuncType::new(argument.map(|_| ValType::I32), []);
            argument.iter().for_each(|argument| _ = body.i32_const(argument.cast_signed()));
            body.call(functions.number((*owner, (*name).into(), signature)));
        }
        body.end();
        start
    }
}
