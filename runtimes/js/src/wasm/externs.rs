//! Makes and uses a store's functions, memories, tables and globals, each of which the library knows by an id.

use rquickjs::{ArrayBuffer, Error, Result, Value};
use wasmi::{Extern, Func, FuncType, Global, Memory, MemoryType, Mutability, Ref, Table, TableType, Val, ValType};

use super::{
    store::{self, Handle, Store},
    values::{self, element_type, parse_type, to_js, to_wasm},
};

pub fn add_function(store: Handle<'_>, callback: usize, inputs: Vec<String>, outputs: Vec<String>) -> Result<usize> {
    let parse = |names: Vec<String>| names.iter().map(|name| parse_type(name)).collect::<Result<Vec<_>>>();
    let (store, ty) = (store.borrow(), FuncType::new(parse(inputs)?, parse(outputs)?));
    let function = store.with(|wasm| {
        Func::new(wasm, ty, move |caller, inputs, outputs| store::call_back(caller, callback, inputs, outputs))
    });
    Ok(store.id_of(function.into()))
}

pub fn add_memory(store: Handle<'_>, pages: u32, maximum: Option<u32>) -> Result<usize> {
    let (store, mut ty) = (store.borrow(), MemoryType::builder());
    ty.min(pages.into()).max(maximum.map(Into::into));
    let memory = store.run(|wasm| Memory::new(wasm, ty.build()?))?;
    Ok(store.id_of(memory.into()))
}

/// Its elements are null.
pub fn add_table(store: Handle<'_>, element: String, length: u32, maximum: Option<u32>) -> Result<usize> {
    let store = store.borrow();
    let null = to_reference(&store, Value::new_null(store.ctx().clone()), parse_type(&element)?)?;
    let table = store.run(|wasm| Table::new(wasm, TableType::new(null.ty(), length, maximum), null))?;
    Ok(store.id_of(table.into()))
}

pub fn add_global<'js>(store: Handle<'js>, ty: String, is_mutable: bool, value: Value<'js>) -> Result<usize> {
    let store = store.borrow();
    let value = to_wasm(&store, value, parse_type(&ty)?)?;
    let mutability = if is_mutable { Mutability::Var } else { Mutability::Const };
    Ok(store.id_of(store.with(|wasm| Global::new(wasm, value, mutability)).into()))
}

pub fn type_of(store: Handle<'_>, id: usize) -> Result<values::Type> {
    let store = store.borrow();
    let item = store.find(id)?;
    Ok(values::describe(&store.with(|wasm| item.ty(wasm))))
}

/// Reads a global, or an element of a table.
pub fn get<'js>(store: Handle<'js>, id: usize, index: u32) -> Result<Value<'js>> {
    let store = store.borrow();
    let value = match store.find(id)? {
        Extern::Global(global) => store.with(|wasm| global.get(wasm)),
        Extern::Table(table) => match store.with(|wasm| table.get(wasm, index.into())).ok_or(Error::Unknown)? {
            Ref::Func(function) => Val::FuncRef(function),
            Ref::Extern(reference) => Val::ExternRef(reference),
        },
        _ => return Err(Error::Unknown),
    };
    to_js(&store, &value)
}

pub fn set<'js>(store: Handle<'js>, id: usize, index: u32, value: Value<'js>) -> Result<()> {
    let store = store.borrow();
    match store.find(id)? {
        Extern::Global(global) => {
            let value = to_wasm(&store, value, store.with(|wasm| global.ty(wasm)).content())?;
            store.run(|wasm| Ok(global.set(wasm, value)?))
        }
        Extern::Table(table) => {
            let value = to_element(&store, table, value)?;
            store.run(|wasm| Ok(table.set(wasm, index.into(), value)?))
        }
        _ => Err(Error::Unknown),
    }
}

pub fn length(store: Handle<'_>, id: usize) -> Result<f64> {
    let store = store.borrow();
    let table = store.find(id)?.into_table().ok_or(Error::Unknown)?;
    Ok(store.with(|wasm| table.size(wasm)) as f64)
}

/// Returns the former size of the memory or table, or nothing if it cannot grow.
pub fn grow<'js>(store: Handle<'js>, id: usize, delta: u32, fill: Value<'js>) -> Result<Option<f64>> {
    let store = store.borrow();
    let former = match store.find(id)? {
        Extern::Memory(memory) => {
            store.with(|wasm| memory.grow(wasm, delta.into())).ok().inspect(|_| store.detach_buffers(Some(id)))
        }
        Extern::Table(table) => {
            let fill = to_element(&store, table, fill)?;
            store.with(|wasm| table.grow(wasm, delta.into(), fill)).ok()
        }
        _ => return Err(Error::Unknown),
    };
    Ok(former.map(|size| size as f64))
}

pub fn buffer<'js>(store: Handle<'js>, id: usize) -> Result<ArrayBuffer<'js>> {
    let store = store.borrow();
    store.buffer(id, store.find(id)?.into_memory().ok_or(Error::Unknown)?)
}

fn to_element<'js>(store: &Store<'js>, table: Table, value: Value<'js>) -> Result<Ref> {
    to_reference(store, value, element_type(store.with(|wasm| table.ty(wasm)).element()))
}

fn to_reference<'js>(store: &Store<'js>, value: Value<'js>, ty: ValType) -> Result<Ref> {
    match to_wasm(store, value, ty)? {
        Val::FuncRef(function) => Ok(function.into()),
        Val::ExternRef(reference) => Ok(reference.into()),
        _ => Err(Error::Unknown),
    }
}
