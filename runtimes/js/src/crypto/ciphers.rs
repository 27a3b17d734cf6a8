//! Symmetric ciphers.

use std::cell::RefCell;

use rquickjs::{Ctx, Function, IntoJs, Result, Value, convert::List};
use scission_runtime_sdk::crypto::{Cipher, aes_key_wrap};

use super::failure::OrThrow;
use crate::values::{Bytes, throw};

/// The most that the host takes in one call.
const PIECE_BYTES: usize = 1 << 20;

/// See `Cipher` in `library/internal/native.d.ts`.
pub fn start<'js>(ctx: Ctx<'js>, name: String, is_encrypting: bool, key: Bytes, iv: Bytes) -> Result<Function<'js>> {
    let slot = RefCell::new(Some(Cipher::start(&name, is_encrypting, &key.0, &iv.0).or_throw(&ctx)?));
    Function::new(ctx, move |ctx: Ctx<'js>, verb: String, bytes: Option<Bytes>| {
        let cipher = slot.take().ok_or_else(|| throw(&ctx, "ERR_CRYPTO_INVALID_STATE", "The cipher has finished"))?;
        let result = apply(&ctx, &cipher, &verb, bytes.as_ref().map(|Bytes(bytes)| &bytes[..]));
        // An open handle rules out a snapshot, so it does not wait for the garbage collector.
        if !matches!(verb.as_str(), "finish" | "close") {
            slot.replace(Some(cipher));
        }
        result
    })
}

fn apply<'js>(ctx: &Ctx<'js>, cipher: &Cipher, verb: &str, bytes: Option<&[u8]>) -> Result<Value<'js>> {
    let mut pieces = bytes.unwrap_or_default().chunks(PIECE_BYTES);
    match verb {
        "pad" | "doNotPad" => {
            cipher.set_padding(verb == "pad");
            ().into_js(ctx)
        }
        "authenticate" => pieces.try_for_each(|piece| cipher.authenticate(piece)).or_throw(ctx)?.into_js(ctx),
        "update" => {
            let mut output = Vec::new();
            for piece in pieces {
                output.extend(cipher.update(piece).or_throw(ctx)?);
            }
            Bytes(output).into_js(ctx)
        }
        "finish" => {
            let output = cipher.finish(bytes).or_throw(ctx)?;
            List((Bytes(output), Bytes(cipher.tag().unwrap_or_default()))).into_js(ctx)
        }
        _ => ().into_js(ctx),
    }
}

pub fn wrap_key(ctx: Ctx<'_>, is_wrapping: bool, key: Bytes, iv: Option<Bytes>, input: Bytes) -> Result<Bytes> {
    aes_key_wrap(is_wrapping, &key.0, iv.as_ref().map(|Bytes(iv)| &iv[..]), &input.0).map(Bytes).or_throw(&ctx)
}
