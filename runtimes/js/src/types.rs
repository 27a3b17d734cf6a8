//! What only the engine knows of a value, for `util.types` and `util.inspect`.
#![allow(unsafe_code, reason = "calls into QuickJS")]

use rquickjs::{Ctx, Promise, Value, convert::List, promise::PromiseState, qjs};

pub fn class_name<'js>(ctx: Ctx<'js>, value: Value<'js>) -> Option<Value<'js>> {
    let context = ctx.as_raw().as_ptr();
    // SAFETY: an object has a registered class. Its name is ours to free, and so is the string that is made of it.
    value.is_object().then(|| unsafe {
        let name = qjs::JS_GetClassName(qjs::JS_GetRuntime(context), qjs::JS_GetClassID(value.as_raw()));
        let string = Value::from_raw(ctx.clone(), qjs::JS_AtomToString(context, name));
        qjs::JS_FreeAtom(context, name);
        string
    })
}

pub fn promise_details<'js>(ctx: Ctx<'js>, promise: Promise<'js>) -> List<(u8, Value<'js>)> {
    let state = match promise.state() {
        PromiseState::Pending => 0,
        PromiseState::Resolved => 1,
        PromiseState::Rejected => 2,
    };
    // SAFETY: the result is ours.
    List((state, unsafe {
        Value::from_raw(ctx.clone(), qjs::JS_PromiseResult(ctx.as_raw().as_ptr(), promise.as_raw()))
    }))
}

pub fn proxy_details<'js>(ctx: Ctx<'js>, proxy: Value<'js>) -> Option<Vec<Value<'js>>> {
    let parts = [qjs::JS_GetProxyTarget, qjs::JS_GetProxyHandler].map(|get| {
        // SAFETY: both accept any value, and their results are ours.
        unsafe { Value::from_raw(ctx.clone(), get(ctx.as_raw().as_ptr(), proxy.as_raw())) }
    });
    if parts.iter().any(Value::is_exception) {
        ctx.catch();
        return None;
    }
    Some(parts.into())
}
