//! Streams that JavaScript holds by number. A closed handle reads as an error, never as another stream.

use std::{cell::RefCell, collections::BTreeMap};

use rquickjs::{Ctx, IntoJs, Result, Value};
use wasip2::{
    http::types::IncomingBody,
    io::{
        poll::Pollable,
        streams::{InputStream, OutputStream, StreamError},
    },
};

use crate::values::{Bytes, throw};

const READ_BYTES: u64 = 64 * 1024;

/// A stream must be dropped before its body.
struct Readable {
    stream: InputStream,
    _body: IncomingBody,
}

#[derive(Default)]
struct Handles {
    last: u32,
    open: BTreeMap<u32, Readable>,
}

thread_local! {
    static HANDLES: RefCell<Handles> = RefCell::default();
}

pub fn open_body(body: IncomingBody) -> Option<u32> {
    let readable = Readable { stream: body.stream().ok()?, _body: body };
    HANDLES.with_borrow_mut(|handles| {
        handles.last = handles.last.wrapping_add(1);
        handles.open.insert(handles.last, readable);
        Some(handles.last)
    })
}

pub fn close(handle: u32) {
    HANDLES.with_borrow_mut(|handles| handles.open.remove(&handle));
}

/// The pollable must be dropped before the handle is closed.
pub fn subscribe(handle: u32) -> Option<Pollable> {
    HANDLES.with_borrow(|handles| Some(handles.open.get(&handle)?.stream.subscribe()))
}

/// Returns nothing at the end.
fn read_chunk(ctx: &Ctx<'_>, handle: u32, block: bool) -> Result<Option<Vec<u8>>> {
    let read = HANDLES.with_borrow(|handles| {
        let stream = &handles.open.get(&handle)?.stream;
        Some(if block { stream.blocking_read(READ_BYTES) } else { stream.read(READ_BYTES) })
    });
    match read {
        Some(Ok(chunk)) => Ok(Some(chunk)),
        Some(Err(StreamError::Closed)) => Ok(None),
        Some(Err(StreamError::LastOperationFailed(_))) => Err(throw(ctx, "ECONNRESET", "the body was cut short")),
        None => Err(throw(ctx, "ERR_STREAM_DESTROYED", "the body is no longer available")),
    }
}

/// A chunk, which is empty if none has arrived yet, or null at the end.
pub fn read(ctx: Ctx<'_>, handle: u32) -> Result<Value<'_>> {
    read_chunk(&ctx, handle, false)?.map_or(Ok(Value::new_null(ctx.clone())), |chunk| Bytes(chunk).into_js(&ctx))
}

pub fn read_to_end(ctx: Ctx<'_>, handle: u32) -> Result<Bytes> {
    let mut bytes = Vec::new();
    while let Some(chunk) = read_chunk(&ctx, handle, true)? {
        bytes.extend(chunk);
    }
    Ok(Bytes(bytes))
}

/// Blocks while the reader is behind. Returns false once it has gone.
pub fn write_all(stream: &OutputStream, mut bytes: &[u8]) -> bool {
    while !bytes.is_empty() {
        let Ok(room) = stream.check_write() else { return false };
        let (now, later) = bytes.split_at(bytes.len().min(room.try_into().unwrap_or(usize::MAX)));
        if now.is_empty() {
            stream.subscribe().block();
        } else if stream.write(now).is_err() {
            return false;
        }
        bytes = later;
    }
    true
}
