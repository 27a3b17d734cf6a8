//! The async context: a value that follows a piece of work through promises, timers and I/O. `AsyncLocalStorage` keeps
//! its stores in it. The engine carries it across promises (see `engine/async-context.sed`), and the event loop across
//! the rest.
#![allow(unsafe_code, reason = "calls into QuickJS")]

use std::cell::{Cell, RefCell};

use rquickjs::{Ctx, Persistent, Result, Value, qjs};

thread_local! {
    /// The context that the function entered while it loaded, if it did.
    static INITIAL: RefCell<Option<Persistent<Value<'static>>>> = const { RefCell::new(None) };
    static HAS_SERVED: Cell<bool> = const { Cell::new(false) };
}

unsafe extern "C" {
    /// Returns a new reference.
    fn scission_get_async_context(ctx: *mut qjs::JSContext) -> qjs::JSValue;
    /// Takes over the reference to `next`, and gives up its own to the value that it returns.
    fn scission_swap_async_context(next: qjs::JSValue) -> qjs::JSValue;
}

pub fn current(ctx: Ctx<'_>) -> Value<'_> {
    // SAFETY: an instance has one runtime, so the value is this context's; and the reference is ours.
    unsafe { Value::from_raw(ctx.clone(), scission_get_async_context(ctx.as_raw().as_ptr())) }
}

/// Makes `next` the current context, and returns the one that it replaces.
pub fn swap(next: Value<'_>) -> Value<'_> {
    let ctx = next.ctx().clone();
    // SAFETY: as above. The engine gets a reference of its own, since `next` drops ours.
    unsafe {
        let given = qjs::JS_DupValue(ctx.as_raw().as_ptr(), next.as_raw());
        Value::from_raw(ctx, scission_swap_async_context(given))
    }
}

/// As `swap`, for a context that is entered for good. One entered while loading is where every request starts.
pub fn enter(next: Value<'_>) {
    if !HAS_SERVED.get() {
        INITIAL.set(Some(Persistent::save(next.ctx(), next.clone())));
    }
    swap(next);
}

/// Runs the start of a request, in a context that holds nothing of any earlier request.
pub fn within_new_request(ctx: &Ctx<'_>, work: impl FnOnce() -> Result<()>) -> Result<()> {
    HAS_SERVED.set(true);
    let initial = INITIAL.with_borrow(Clone::clone).map(|initial| initial.restore(ctx)).transpose()?;
    within(initial.unwrap_or_else(|| Value::new_undefined(ctx.clone())), work)
}

/// Runs `work` in the context, and then restores the earlier one, whatever `work` has entered meanwhile.
pub fn within<T>(context: Value<'_>, work: impl FnOnce() -> T) -> T {
    let outer = swap(context);
    let result = work();
    swap(outer);
    result
}
