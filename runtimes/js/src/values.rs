//! Conversions between JavaScript's values and Rust's.

use rquickjs::{
    Coerced, Ctx, Error, Exception, FromJs, Function, IntoJs, Object, Result, TypedArray, Value, function::This, qjs,
};

/// Any value as a string. A lone surrogate becomes U+FFFD, as it does in Node's output.
pub struct Text(pub String);

impl<'js> FromJs<'js> for Text {
    fn from_js(ctx: &Ctx<'js>, value: Value<'js>) -> Result<Self> {
        let Coerced::<rquickjs::String>(string) = Coerced::from_js(ctx, value)?;
        string.to_string().map(Self).or_else(|_| {
            let prototype: Object = ctx.globals().get::<_, Object>("String")?.get("prototype")?;
            prototype.get::<_, Function>("toWellFormed")?.call((This(string),)).map(Self)
        })
    }
}

/// A `Uint8Array`. As an argument from JavaScript it also accepts a string, which is encoded as UTF-8.
pub struct Bytes(pub Vec<u8>);

impl<'js> FromJs<'js> for Bytes {
    fn from_js(ctx: &Ctx<'js>, value: Value<'js>) -> Result<Self> {
        if value.is_string() {
            return Text::from_js(ctx, value).map(|Text(text)| Self(text.into()));
        }
        Ok(Self(with_bytes(&TypedArray::from_value(value)?, <[u8]>::to_vec)))
    }
}

impl<'js> IntoJs<'js> for Bytes {
    fn into_js(self, ctx: &Ctx<'js>) -> Result<Value<'js>> {
        TypedArray::<u8>::new_copy(ctx.clone(), self.0).map(TypedArray::into_value)
    }
}

/// Lends an array's bytes to `read`, which must not run JavaScript.
#[allow(unsafe_code, reason = "the bindings give no safe view of an array's bytes")]
pub fn with_bytes<T>(array: &TypedArray<'_, u8>, read: impl FnOnce(&[u8]) -> T) -> T {
    // SAFETY: only JavaScript could resize or detach the array.
    read(unsafe { array.as_bytes() }.unwrap_or_default())
}

/// Lends an array's bytes to `write`, which must neither run JavaScript nor borrow another array.
#[allow(unsafe_code, reason = "the bindings give no safe view of an array's bytes")]
pub fn with_bytes_mut<T>(array: &TypedArray<'_, u8>, write: impl FnOnce(&mut [u8]) -> T) -> T {
    // SAFETY: nothing else can reach the bytes meanwhile.
    write(array.as_raw().map(|mut raw| unsafe { raw.as_mut() }).unwrap_or_default())
}

/// A string's UTF-16 code units, lone surrogates included.
pub struct Units(pub Vec<u16>);

#[allow(unsafe_code, reason = "the bindings convert strings only to and from UTF-8")]
impl<'js> FromJs<'js> for Units {
    fn from_js(ctx: &Ctx<'js>, value: Value<'js>) -> Result<Self> {
        let (context, mut length) = (ctx.as_raw().as_ptr(), 0);
        // SAFETY: the result is `length` units long, and is freed after it has been copied.
        unsafe {
            let units = qjs::JS_ToCStringLenUTF16(context, &mut length, value.as_raw());
            if units.is_null() {
                return Err(Error::Exception);
            }
            let copy = std::slice::from_raw_parts(units, length as usize).to_vec();
            qjs::JS_FreeCStringUTF16(context, units);
            Ok(Self(copy))
        }
    }
}

#[allow(unsafe_code, reason = "the bindings convert strings only to and from UTF-8")]
impl<'js> IntoJs<'js> for Units {
    fn into_js(self, ctx: &Ctx<'js>) -> Result<Value<'js>> {
        // SAFETY: QuickJS copies the units, and the result is ours.
        let string = unsafe {
            Value::from_raw(
                ctx.clone(),
                qjs::JS_NewStringUTF16(ctx.as_raw().as_ptr(), self.0.as_ptr(), self.0.len() as _),
            )
        };
        if string.is_exception() { Err(Error::Exception) } else { Ok(string) }
    }
}

/// Throws an error that has one of Node's codes.
pub fn throw(ctx: &Ctx<'_>, code: &str, message: impl AsRef<str>) -> Error {
    let exception = Exception::from_message(ctx.clone(), message.as_ref());
    match exception.and_then(|exception| exception.set("code", code).map(|()| exception)) {
        Ok(exception) => exception.throw(),
        Err(error) => error,
    }
}
