//! Evaluating scripts, in the function's own realm or a new one, for `node:vm`.
#![allow(unsafe_code, reason = "calls into QuickJS")]

use std::{
    cell::Cell,
    ffi::{c_int, c_void},
    ptr,
};

use rquickjs::{Ctx, Error, Function, Result, Value, qjs};
use wasip2::clocks::monotonic_clock;

use crate::values::throw;

const PARAMETERS: c_int = 3;

thread_local! {
    /// When the running `with_timeout` that ends first is due.
    static DEADLINE: Cell<u64> = const { Cell::new(u64::MAX) };
}

/// QuickJS calls a C function with the realm that made it, and keeps that realm for as long as the function.
unsafe extern "C" fn evaluate(
    realm: *mut qjs::JSContext,
    _this: qjs::JSValue,
    _count: c_int,
    arguments: *mut qjs::JSValue,
) -> qjs::JSValue {
    // SAFETY: QuickJS pads the arguments to `PARAMETERS`. Both strings end in NUL, and are freed after their last use.
    unsafe {
        let (mut length, is_only_checked) = (0, qjs::JS_ToBool(realm, *arguments.add(2)) == 1);
        let code = qjs::JS_ToCStringLen2(realm, &mut length, *arguments, false);
        let name = qjs::JS_ToCStringLen2(realm, ptr::null_mut(), *arguments.add(1), false);
        let flags = if is_only_checked { qjs::JS_EVAL_FLAG_COMPILE_ONLY } else { qjs::JS_EVAL_TYPE_GLOBAL };
        let has_both = !code.is_null() && !name.is_null();
        let result = if has_both { qjs::JS_Eval(realm, code, length, name, flags as _) } else { qjs::JS_EXCEPTION };
        qjs::JS_FreeCString(realm, code);
        qjs::JS_FreeCString(realm, name);
        if is_only_checked && !qjs::JS_IsException(result) {
            qjs::JS_FreeValue(realm, result);
            return qjs::JS_UNDEFINED;
        }
        result
    }
}

/// # Safety
/// The realm must be alive, and of the same runtime as `ctx`.
unsafe fn evaluator_of<'js>(ctx: Ctx<'js>, realm: *mut qjs::JSContext) -> Result<Value<'js>> {
    let kind = qjs::JSCFunctionEnum_JS_CFUNC_generic;
    // SAFETY: as the caller promises, and the result is ours.
    let function = unsafe {
        Value::from_raw(ctx, qjs::JS_NewCFunction2(realm, Some(evaluate), c"evaluate".as_ptr(), PARAMETERS, kind, 0))
    };
    if function.is_exception() { Err(Error::Exception) } else { Ok(function) }
}

pub fn evaluator(ctx: Ctx<'_>) -> Result<Value<'_>> {
    let realm = ctx.as_raw().as_ptr();
    // SAFETY: it is the context's own realm.
    unsafe { evaluator_of(ctx, realm) }
}

pub fn create(ctx: Ctx<'_>) -> Result<Value<'_>> {
    // SAFETY: the function takes its own reference to the realm before ours is dropped.
    unsafe {
        let realm = qjs::JS_NewContext(qjs::JS_GetRuntime(ctx.as_raw().as_ptr()));
        if realm.is_null() {
            return Err(Error::Allocation);
        }
        let evaluator = evaluator_of(ctx, realm);
        qjs::JS_FreeContext(realm);
        evaluator
    }
}

extern "C" fn is_overdue(_: *mut qjs::JSContext, _: *mut c_void) -> c_int {
    (DEADLINE.get() != u64::MAX && monotonic_clock::now() >= DEADLINE.get()).into()
}

pub fn with_timeout<'js>(ctx: Ctx<'js>, milliseconds: f64, work: Function<'js>) -> Result<Value<'js>> {
    // SAFETY: the handler uses neither of its arguments.
    unsafe {
        qjs::JS_SetInterruptHandler(qjs::JS_GetRuntime(ctx.as_raw().as_ptr()), Some(is_overdue), ptr::null_mut())
    };
    let deadline = monotonic_clock::now().saturating_add((milliseconds * 1e6) as u64);
    let outer = DEADLINE.replace(DEADLINE.get().min(deadline));
    let result = work.call(());
    DEADLINE.set(outer);
    if result.is_err() && monotonic_clock::now() >= deadline {
        // No script can catch the engine's own error, so it is replaced.
        ctx.catch();
        let message = format!("Script execution timed out after {milliseconds}ms");
        return Err(throw(&ctx, "ERR_SCRIPT_EXECUTION_TIMEOUT", message));
    }
    result
}
