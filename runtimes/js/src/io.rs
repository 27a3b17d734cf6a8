//! Streams, pending operations and TLS state, which JavaScript refers to by number. Numbers are never reused, and using a closed
//! one is an error.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use rquickjs::{Ctx, Error, Function, IntoJs, Result, Value};
use scission_runtime_sdk::tls;
use wasip2::{
    http::types::{FutureIncomingResponse, IncomingBody, OutgoingBody},
    io::{
        poll::Pollable,
        streams::{InputStream, OutputStream, StreamError},
    },
    sockets::{ip_name_lookup::ResolveAddressStream, tcp::TcpSocket},
};

use crate::{
    concurrent,
    values::{Bytes, throw},
};

const READ_BYTES: u64 = 64 * 1024;
/// How many new handles trigger a garbage collection. A handle is expensive for the host but small on this heap, so the
/// collector would not run soon enough by itself.
const HANDLES_PER_COLLECTION: usize = 64;
/// The same for a concurrent instance, whose requests may well have a few hundred in use.
const CONCURRENT_HANDLES_PER_COLLECTION: usize = 256;

/// A stream must be dropped before its body.
pub enum Handle {
    Readable { stream: InputStream, _body: IncomingBody },
    Writable(OutputStream, OutgoingBody),
    Awaited(FutureIncomingResponse),
    Lookup(ResolveAddressStream),
    Connecting(TcpSocket),
    TlsConfig(tls::Config),
    TlsClient(tls::Client),
}

#[derive(Default)]
struct Handles {
    last: u32,
    open: BTreeMap<u32, Handle>,
    /// Kept so that each iteration of the event loop need not make them again. One must be dropped before its handle.
    pollables: BTreeMap<u32, Rc<Pollable>>,
    /// How many were still open after the last collection.
    survivors: usize,
}

thread_local! {
    static HANDLES: RefCell<Handles> = RefCell::default();
}

pub fn open(handle: Handle) -> u32 {
    HANDLES.with_borrow_mut(|handles| {
        handles.last = handles.last.checked_add(1).unwrap_or(1);
        handles.open.insert(handles.last, handle);
        handles.last
    })
}

pub fn open_body(body: IncomingBody) -> Option<u32> {
    Some(open(Handle::Readable { stream: body.stream().ok()?, _body: body }))
}

pub fn take(handle: u32) -> Option<Handle> {
    HANDLES.with_borrow_mut(|handles| {
        handles.pollables.remove(&handle);
        handles.open.remove(&handle)
    })
}

pub fn close(handle: u32) {
    take(handle);
}

/// A function that closes the handle when it is called, or collected.
pub fn closer(ctx: Ctx<'_>, handle: u32) -> Result<Function<'_>> {
    struct Closer(u32);

    impl Drop for Closer {
        fn drop(&mut self) {
            close(self.0);
        }
    }

    let allowance = if concurrent::is_running() { CONCURRENT_HANDLES_PER_COLLECTION } else { HANDLES_PER_COLLECTION };
    if HANDLES.with_borrow(|handles| handles.open.len() > handles.survivors + allowance) {
        ctx.run_gc();
        HANDLES.with_borrow_mut(|handles| handles.survivors = handles.open.len());
    }
    HANDLES.with_borrow_mut(|handles| handles.survivors = handles.survivors.min(handles.open.len()));
    let closer = Closer(handle);
    Function::new(ctx, move || {
        let Closer(handle) = &closer;
        close(*handle);
    })
}

/// Runs `act` on a handle. `act` must not create JavaScript values, because a garbage collection can close handles.
pub fn with<T>(handle: u32, act: impl FnOnce(&Handle) -> Option<T>) -> Option<T> {
    HANDLES.with_borrow(|handles| act(handles.open.get(&handle)?))
}

/// The pollable must be dropped before the handle is closed.
pub fn subscribe(handle: u32) -> Option<Rc<Pollable>> {
    HANDLES.with_borrow_mut(|Handles { open, pollables, .. }| {
        if let Some(pollable) = pollables.get(&handle) {
            return Some(pollable.clone());
        }
        let pollable = match open.get(&handle)? {
            Handle::Readable { stream, .. } => stream.subscribe(),
            Handle::Writable(stream, _) => stream.subscribe(),
            Handle::Awaited(response) => response.subscribe(),
            Handle::Lookup(lookup) => lookup.subscribe(),
            Handle::Connecting(socket) => socket.subscribe(),
            Handle::TlsConfig(_) | Handle::TlsClient(_) => return None,
        };
        Some(pollables.entry(handle).or_insert(pollable.into()).clone())
    })
}

pub enum ReadError {
    CutShort,
    Closed,
}

impl ReadError {
    pub fn throw(self, ctx: &Ctx<'_>) -> Error {
        match self {
            Self::CutShort => throw(ctx, "ECONNRESET", "the body was cut short"),
            Self::Closed => throw(ctx, "ERR_STREAM_DESTROYED", "the body is no longer available"),
        }
    }
}

/// Reads a chunk, or returns `None` at the end of the stream.
pub fn read_chunk(handle: u32, block: bool) -> std::result::Result<Option<Vec<u8>>, ReadError> {
    let read = with(handle, |handle| match handle {
        Handle::Readable { stream, .. } if block => Some(stream.blocking_read(READ_BYTES)),
        Handle::Readable { stream, .. } => Some(stream.read(READ_BYTES)),
        _ => None,
    });
    match read.ok_or(ReadError::Closed)? {
        Ok(chunk) => Ok(Some(chunk)),
        Err(StreamError::Closed) => Ok(None),
        Err(StreamError::LastOperationFailed(_)) => Err(ReadError::CutShort),
    }
}

/// A chunk, which is empty if none has arrived yet, or null at the end.
pub fn read(ctx: Ctx<'_>, handle: u32) -> Result<Value<'_>> {
    let chunk = read_chunk(handle, false).map_err(|error| error.throw(&ctx))?;
    chunk.map_or(Ok(Value::new_null(ctx.clone())), |chunk| Bytes(chunk).into_js(&ctx))
}

/// Writes what there is room for. Returns how much that was, or nothing once the reader has gone.
pub fn write(handle: u32, Bytes(bytes): Bytes) -> Option<usize> {
    with(handle, |handle| {
        let Handle::Writable(stream, _) = handle else { return None };
        let length = bytes.len().min(stream.check_write().ok()?.try_into().unwrap_or(usize::MAX));
        (length == 0 || stream.write(&bytes[..length]).is_ok()).then_some(length)
    })
}

/// Returns false if the body is not of the length that its header gave.
pub fn finish(handle: u32) -> bool {
    let Some(Handle::Writable(stream, body)) = take(handle) else { return true };
    drop(stream);
    OutgoingBody::finish(body, None).is_ok()
}
