//! Conversions between JavaScript's values and Rust's.

use rquickjs::{
    Coerced, Ctx, Error, Exception, FromJs, Function, IntoJs, Object, Result, TypedArray, Value, function::This,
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
    #[allow(unsafe_code, reason = "the bindings give no safe view of an array's bytes")]
    fn from_js(ctx: &Ctx<'js>, value: Value<'js>) -> Result<Self> {
        if value.is_string() {
            return Text::from_js(ctx, value).map(|Text(text)| Self(text.into()));
        }
        let array = TypedArray::<u8>::from_value(value)?;
        // SAFETY: the bytes are copied before any JavaScript can run and resize or detach them.
        Ok(Self(unsafe { array.as_bytes() }.unwrap_or_default().to_vec()))
    }
}

impl<'js> IntoJs<'js> for Bytes {
    fn into_js(self, ctx: &Ctx<'js>) -> Result<Value<'js>> {
        TypedArray::<u8>::new_copy(ctx.clone(), self.0).map(TypedArray::into_value)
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
