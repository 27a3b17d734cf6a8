//! The async context: a value that follows a piece of work through promises, timers and I/O. `AsyncLocalStorage` keeps
//! its stores in it. The engine carries it across promises (see `engine/async-context.sed`), and the event loop across
//! the rest.
#![allow(unsafe_code, reason = "calls into QuickJS")]

use rquickjs::{Ctx, Value, qjs};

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

/// Runs `work` in the context, and then restores the earlier one, whatever `work` has entered meanwhile.
pub fn within<T>(context: Value<'_>, work: impl FnOnce() -> T) -> T {
    let outer = swap(context);
    let result = work();
    swap(outer);
    result
}
