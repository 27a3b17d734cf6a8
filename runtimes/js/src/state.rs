//! Reads a key of the function's state, where the host can answer without waiting.

use rquickjs::{Ctx, IntoJs, Result, Value, convert::List};
use scission_runtime_sdk::state::{self, Entry, Lookup};

use crate::values::{Bytes, Text};

pub fn get_at_once<'js>(ctx: Ctx<'js>, Text(key): Text, as_text: bool) -> Result<Value<'js>> {
    let Entry { value, version, expires, metadata } = match state::get_at_once(&key) {
        Lookup::Found(entry) => entry,
        Lookup::Missing => return Ok(Value::new_null(ctx)),
        Lookup::AskOverHttp => return Ok(Value::new_undefined(ctx)),
    };
    let value = match as_text {
        true => rquickjs::String::from_str(ctx.clone(), &String::from_utf8_lossy(&value))?.into_value(),
        false => Bytes(value).into_js(&ctx)?,
    };
    List((value, version as f64, expires.map(|time| time as f64), metadata)).into_js(&ctx)
}
