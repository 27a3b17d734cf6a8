//! A group of instances, with their memories, tables and globals, which is freed as a whole when JavaScript no longer
//! refers to any of it. This file has the calls in both directions, which may nest.
#![allow(
    unsafe_code,
    reason = "JavaScript uses the store while the interpreter has it borrowed, and shares its memories"
)]

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    ptr::NonNull,
    rc::Rc,
};

use rquickjs::{
    Array, ArrayBuffer, ArrayBufferSource, Class, Ctx, Error, Function, IntoJs, JsLifetime, Result, Value,
    class::{JsClass, Readable, Trace, Tracer},
    function::{Args, Constructor, Rest},
};
use wasmi::{AsContextMut, Caller, Extern, ExternRef, Instance, Memory, StoreContextMut, Val};

use super::{
    errors, garbage,
    module::{self, Compiled},
    values::{to_js, to_wasm},
};
use crate::values::Bytes;

/// What an instance is counted as besides its memories and tables, so that small ones are collected too.
const INSTANCE_BYTES: usize = 64 << 10;

pub type Handle<'js> = Class<'js, Store<'js>>;

pub struct Store<'js> {
    wasm: Rc<RefCell<wasmi::Store<State>>>,
    /// The interpreter's loan of `wasm`, while it waits for an import that is running JavaScript.
    caller: Cell<Option<NonNull<Caller<'static, State>>>>,
    /// What the library knows by id.
    externs: RefCell<Vec<Extern>>,
    ids: RefCell<BTreeMap<String, usize>>,
    /// The memories that JavaScript has a buffer of, and that buffer's length.
    buffers: RefCell<Vec<(usize, Memory, usize, ArrayBuffer<'js>)>>,
    callbacks: Array<'js>,
    /// Makes an error from the name of its class and a message.
    make_error: Function<'js>,
}

pub struct State {
    pub references: Vec<ExternRef>,
    counter: garbage::Counter,
    owner: Option<NonNull<Store<'static>>>,
    /// What an import threw, while the interpreter unwinds.
    thrown: Option<Error>,
}

pub fn create<'js>(
    ctx: Ctx<'js>,
    module: Option<Class<'js, Compiled>>,
    callbacks: Array<'js>,
    make_error: Function<'js>,
) -> Result<Handle<'js>> {
    garbage::collect_if_due(&ctx);
    garbage::count(INSTANCE_BYTES);
    let engine = module.map_or_else(module::new_engine, |module| module.borrow().0.engine().clone());
    let state = State { references: Vec::new(), counter: garbage::Counter, owner: None, thrown: None };
    let mut wasm = wasmi::Store::new(&engine, state);
    wasm.limiter(|state| &mut state.counter);
    let (caller, externs, ids, buffers) = Default::default();
    Class::instance(ctx, Store { wasm: Rc::new(wasm.into()), caller, externs, ids, buffers, callbacks, make_error })
}

/// Compiles a module again, for a store that was made for another.
pub fn recompile<'js>(ctx: Ctx<'js>, store: Handle<'js>, bytes: Bytes) -> Result<Class<'js, Compiled>> {
    let engine = store.borrow().with(|wasm| wasm.engine().clone());
    module::compile_with(ctx, &engine, bytes)
}

/// Returns the ids of the exports that are named.
pub fn instantiate<'js>(
    store: Handle<'js>,
    module: Class<'js, Compiled>,
    imports: Vec<usize>,
    names: Vec<String>,
) -> Result<Vec<usize>> {
    let store = store.borrow();
    let imports = imports.into_iter().map(|id| store.find(id)).collect::<Result<Vec<_>>>()?;
    let instance = store.run(|wasm| Instance::new(wasm, &module.borrow().0, &imports))?;
    let export = |name: &String| store.with(|wasm| instance.get_export(wasm, name)).ok_or(Error::Unknown);
    names.iter().map(|name| export(name).map(|found| store.id_of(found))).collect()
}

/// Returns nothing, the one result, or an array of several.
pub fn call<'js>(store: Handle<'js>, id: usize, Rest(arguments): Rest<Value<'js>>) -> Result<Value<'js>> {
    let store = store.borrow();
    let function = store.find(id)?.into_func().ok_or(Error::Unknown)?;
    let ty = store.with(|wasm| function.ty(wasm));
    let arguments = arguments.into_iter().chain(std::iter::repeat_with(|| Value::new_undefined(store.ctx().clone())));
    let inputs = ty.params().iter().zip(arguments).map(|(ty, value)| to_wasm(&store, value, *ty));
    let inputs = inputs.collect::<Result<Vec<_>>>()?;
    let mut outputs: Vec<_> = ty.results().iter().copied().map(Val::default_for_ty).collect();
    store.run(|wasm| function.call(wasm, &inputs, &mut outputs))?;
    match &outputs[..] {
        [] => Ok(Value::new_undefined(store.ctx().clone())),
        [only] => to_js(&store, only),
        several => several.iter().map(|value| to_js(&store, value)).collect::<Result<Vec<_>>>()?.into_js(store.ctx()),
    }
}

/// Runs one of the store's callbacks for the interpreter.
pub fn call_back(
    mut caller: Caller<'_, State>,
    index: usize,
    inputs: &[Val],
    outputs: &mut [Val],
) -> std::result::Result<(), wasmi::Error> {
    let owner = caller.data().owner.ok_or_else(|| wasmi::Error::new("the store is not running"))?;
    // SAFETY: the interpreter runs only inside `Store::run`, which sets `owner` from a reference that outlasts the run.
    let store = unsafe { owner.as_ref() };
    store.caller.set(Some(NonNull::from(&mut caller).cast()));
    let result = store.call_javascript(index, inputs, outputs);
    store.caller.set(None);
    result.map_err(|error| {
        caller.data_mut().thrown = Some(error);
        wasmi::Error::new("an import threw")
    })
}

impl<'js> Store<'js> {
    pub fn ctx(&self) -> &Ctx<'js> {
        self.callbacks.ctx()
    }

    /// Lends the interpreter's store. `work` must not run JavaScript, except through `call_back`.
    pub fn with<T>(&self, work: impl FnOnce(StoreContextMut<'_, State>) -> T) -> T {
        let Some(mut caller) = self.caller.take() else { return work(self.wasm.borrow_mut().as_context_mut()) };
        // SAFETY: `call_back` leaves its caller alone while the pointer is set, and taking the pointer makes this the
        // only use of it.
        let result = work(unsafe { caller.as_mut() }.as_context_mut());
        self.caller.set(Some(caller));
        result
    }

    /// As `with`, for work that can trap, call imports or grow a memory.
    pub fn run<T>(
        &self,
        work: impl FnOnce(StoreContextMut<'_, State>) -> std::result::Result<T, wasmi::Error>,
    ) -> Result<T> {
        let result = self.with(|mut wasm| {
            wasm.data_mut().owner = Some(NonNull::from(self).cast());
            work(wasm)
        });
        self.detach_buffers(None);
        result
            .map_err(|error| self.with(|mut wasm| wasm.data_mut().thrown.take()).unwrap_or_else(|| self.throw(&error)))
    }

    pub fn find(&self, id: usize) -> Result<Extern> {
        self.externs.borrow().get(id).copied().ok_or(Error::Unknown)
    }

    pub fn id_of(&self, item: Extern) -> usize {
        // The interpreter's handles cannot be compared, but each prints its own index.
        *self.ids.borrow_mut().entry(format!("{item:?}")).or_insert_with(|| {
            let mut externs = self.externs.borrow_mut();
            externs.push(item);
            externs.len() - 1
        })
    }

    pub fn buffer(&self, id: usize, memory: Memory) -> Result<ArrayBuffer<'js>> {
        if let Some((.., buffer)) = self.buffers.borrow().iter().find(|(known, ..)| *known == id) {
            return Ok(buffer.clone());
        }
        let (start, length) = self.with(|wasm| (memory.data_ptr(&wasm), memory.data_size(&wasm)));
        let buffer = ArrayBuffer::from_source(self.ctx().clone(), Shared { start, length, _owner: self.wasm.clone() })?;
        self.buffers.borrow_mut().push((id, memory, length, buffer.clone()));
        Ok(buffer)
    }

    /// Detaches the buffer of each memory that has grown, and so may have moved, and that of `also`.
    pub fn detach_buffers(&self, also: Option<usize>) {
        self.buffers.borrow_mut().retain_mut(|(id, memory, length, buffer)| {
            let is_current = also != Some(*id) && self.with(|wasm| memory.data_size(wasm)) == *length;
            if !is_current {
                buffer.detach();
            }
            is_current
        });
    }

    fn call_javascript(&self, index: usize, inputs: &[Val], outputs: &mut [Val]) -> Result<()> {
        self.detach_buffers(None);
        let mut arguments = Args::new(self.ctx().clone(), inputs.len());
        inputs.iter().try_for_each(|input| arguments.push_arg(to_js(self, input)?))?;
        let returned: Value = self.callbacks.get::<Function>(index)?.call_arg(arguments)?;
        match outputs {
            [] => {}
            [only] => *only = to_wasm(self, returned, only.ty())?,
            several => {
                for (output, value) in several.iter_mut().zip(returned.get::<Vec<Value>>()?) {
                    *output = to_wasm(self, value, output.ty())?;
                }
            }
        }
        Ok(())
    }

    fn throw(&self, error: &wasmi::Error) -> Error {
        let made = self.make_error.call(errors::describe(error));
        made.map_or_else(|failure| failure, |made| self.ctx().throw(made))
    }
}

/// A memory's bytes, as an `ArrayBuffer` has them.
struct Shared {
    start: *mut u8,
    length: usize,
    _owner: Rc<RefCell<wasmi::Store<State>>>,
}

// SAFETY: `_owner` keeps the bytes alive. They move only when the memory grows, and then `detach_buffers` runs before any
// JavaScript does.
unsafe impl ArrayBufferSource for Shared {
    fn as_ptr(&self) -> *mut u8 {
        self.start
    }

    fn len(&self) -> usize {
        self.length
    }
}

impl<'js> JsClass<'js> for Store<'js> {
    const NAME: &'static str = "Store";
    type Mutable = Readable;

    fn constructor(_: &Ctx<'js>) -> Result<Option<Constructor<'js>>> {
        Ok(None)
    }
}

impl<'js> Trace<'js> for Store<'js> {
    fn trace<'a>(&self, tracer: Tracer<'a, 'js>) {
        tracer.mark(self.callbacks.as_value());
        tracer.mark(self.make_error.as_value());
        self.buffers.borrow().iter().for_each(|(.., buffer)| tracer.mark(buffer.as_value()));
    }
}

// SAFETY: `Changed` differs only in the lifetime of its JavaScript values.
unsafe impl<'js> JsLifetime<'js> for Store<'js> {
    type Changed<'to> = Store<'to>;
}
