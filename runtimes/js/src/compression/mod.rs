//! Compression, a step at a time. See `Compression` in `library/internal/native.d.ts`.

pub mod brotli;
pub mod zlib;

use std::{cell::RefCell, rc::Rc};

use rquickjs::{Ctx, Function, Object, Result, TypedArray, convert::List};

use crate::values::{Bytes, with_bytes, with_bytes_mut};

/// zlib's return codes, of which Brotli's streams use the first two.
const OK: i32 = 0;
const STREAM_END: i32 = 1;

struct Progress {
    read: usize,
    written: usize,
    code: i32,
    message: Option<String>,
}

trait Stream: 'static {
    fn step(&mut self, flush: u8, input: &[u8], output: &mut [u8]) -> Progress;

    fn set_level(&mut self, _level: i32) {}
}

fn into_object<'js>(ctx: Ctx<'js>, stream: impl Stream) -> Result<Object<'js>> {
    let stream: Rc<RefCell<dyn Stream>> = Rc::new(RefCell::new(stream));
    let stepped = stream.clone();
    let step = move |flush: u8, input: TypedArray<'js, u8>, output: TypedArray<'js, u8>| {
        // The arrays may overlap, so the step writes to a copy.
        let mut room = vec![0; with_bytes(&output, <[u8]>::len)];
        let Progress { read, written, code, message } =
            with_bytes(&input, |input| stepped.borrow_mut().step(flush, input, &mut room));
        with_bytes_mut(&output, |output| output[..written].copy_from_slice(&room[..written]));
        List((read, written, code, message))
    };
    let object = Object::new(ctx.clone())?;
    object.set("step", Function::new(ctx.clone(), step)?)?;
    object.set("setLevel", Function::new(ctx, move |level: i32| stream.borrow_mut().set_level(level))?)?;
    Ok(object)
}

pub fn crc32(Bytes(bytes): Bytes, start: f64) -> f64 {
    zlib_rs::crc32::crc32(start as u32, &bytes).into()
}
