//! Compiling CommonJS to QuickJS bytecode, and back. The bindings offer this for ES modules only.
#![allow(unsafe_code, reason = "calls into QuickJS")]

use std::ffi::{CStr, CString};

use rquickjs::{Ctx, Error, Function, Module, Result, Value, qjs};

/// The CommonJS wrapper is on a line of its own, so that it does not shift the source's columns.
pub const WRAPPER_LINES: u32 = 1;

/// Bytecode loads only in the engine that wrote it.
pub fn engine_version() -> String {
    // SAFETY: QuickJS returns a static string.
    unsafe { CStr::from_ptr(qjs::JS_GetVersion()) }.to_string_lossy().into_owned()
}

/// A compiled CommonJS module.
pub struct Script<'js>(Value<'js>);

/// # Safety
/// The caller must own the value.
unsafe fn checked<'js>(ctx: &Ctx<'js>, raw: qjs::JSValue) -> Result<Value<'js>> {
    // SAFETY: as the caller promises.
    let value = unsafe { Value::from_raw(ctx.clone(), raw) };
    if value.is_exception() { Err(Error::Exception) } else { Ok(value) }
}

impl<'js> Script<'js> {
    pub fn compile(ctx: &Ctx<'js>, id: &str, source: &str) -> Result<Self> {
        let comment = if source.starts_with("#!") { "//" } else { "" };
        let text = format!("(function (exports, require, module, __filename, __dirname) {{\n{comment}{source}\n}})\0");
        let (name, flags) = (CString::new(id)?, qjs::JS_EVAL_TYPE_GLOBAL | qjs::JS_EVAL_FLAG_COMPILE_ONLY);
        let length = (text.len() - 1) as _;
        // SAFETY: both strings end in NUL and outlive the call, whose result is ours.
        unsafe {
            checked(ctx, qjs::JS_Eval(ctx.as_raw().as_ptr(), text.as_ptr().cast(), length, name.as_ptr(), flags as _))
        }
        .map(Self)
    }

    /// Damaged bytecode can corrupt this instance's memory, which belongs to the same user.
    pub fn read(ctx: &Ctx<'js>, bytes: &[u8]) -> Result<Self> {
        let flags = qjs::JS_READ_OBJ_BYTECODE as _;
        // SAFETY: QuickJS copies the bytes, and the result is ours.
        unsafe { checked(ctx, qjs::JS_ReadObject(ctx.as_raw().as_ptr(), bytes.as_ptr(), bytes.len() as _, flags)) }
            .map(Self)
    }

    /// With `strip`, functions lose their source text and line numbers.
    pub fn write(&self, strip: bool) -> Result<Vec<u8>> {
        let (context, mut length) = (self.0.ctx().as_raw().as_ptr(), 0);
        let stripping = if strip { qjs::JS_WRITE_OBJ_STRIP_SOURCE | qjs::JS_WRITE_OBJ_STRIP_DEBUG } else { 0 };
        // SAFETY: the buffer is `length` bytes long, and is freed after it has been copied.
        unsafe {
            let buffer = qjs::JS_WriteObject(
                context,
                &mut length,
                self.0.as_raw(),
                (qjs::JS_WRITE_OBJ_BYTECODE | stripping) as _,
            );
            if buffer.is_null() {
                return Err(Error::Exception);
            }
            let bytes = std::slice::from_raw_parts(buffer, length as usize).to_vec();
            qjs::js_free(context, buffer.cast());
            Ok(bytes)
        }
    }

    /// The function that runs the module's body.
    pub fn into_function(self) -> Result<Function<'js>> {
        let (ctx, context) = (self.0.ctx(), self.0.ctx().as_raw().as_ptr());
        // SAFETY: `JS_EvalFunction` consumes the reference that is added for it, and its result is ours.
        unsafe { checked(ctx, qjs::JS_EvalFunction(context, qjs::JS_DupValue(context, self.0.as_raw()))) }?.get()
    }
}

/// Like [`Script::read`], but for an ES module.
pub fn read_module<'js>(ctx: &Ctx<'js>, bytes: &[u8]) -> Result<Module<'js>> {
    // SAFETY: QuickJS copies the bytes; see `Script::read` about their soundness.
    unsafe { Module::load(ctx.clone(), bytes) }
}
