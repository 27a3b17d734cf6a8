//! Reading a request's body, or what a WebSocket's peer sends.

use rquickjs::{Ctx, Function, IntoJs, Result, Value};
use wasip2::http::types::IncomingRequest;

use super::{header, task_for, wake, with};
use crate::{
    concurrent::{self, host, release},
    event_loop,
    io::{self, ReadError},
    values::Bytes,
};

/// The most that one `data` event has under Node.
const CHUNK_BYTES: usize = 64 * 1024;

#[derive(Default)]
pub enum Content {
    /// All of the body, and how much of it has been read.
    Whole(Vec<u8>, usize),
    /// A body that `wasi:http` has, and that nothing has asked for yet.
    Streamed(IncomingRequest),
    /// The handle of such a body.
    Opened(u32),
    /// The input of a concurrent exchange, which comes in parts.
    Arriving,
    #[default]
    Broken,
}

impl Content {
    pub fn whole(bytes: Vec<u8>) -> Self {
        Self::Whole(bytes, 0)
    }

    /// The body's media type, which may be empty; or nothing if there is no body.
    pub fn media_type<'h>(&self, head: &'h str) -> Option<&'h str> {
        let is_usually_bodiless = head.starts_with("GET\n") || head.starts_with("HEAD\n");
        if is_usually_bodiless && matches!(self, Self::Whole(bytes, _) if bytes.is_empty()) {
            return None;
        }
        let header = |wanted| header(head, wanted);
        // The host hides Transfer-Encoding, so a body of unknown length cannot be ruled out.
        let has_body = header("content-length").map_or(!is_usually_bodiless, |length| length != "0");
        has_body.then(|| header("content-type").unwrap_or(""))
    }

    /// Returns the body if it is short, and all here.
    pub fn short_text(&self) -> Option<&str> {
        match self {
            Self::Whole(bytes, _) if bytes.len() <= CHUNK_BYTES => str::from_utf8(bytes).ok(),
            _ => None,
        }
    }

    /// Returns the handle of a body that `wasi:http` has.
    fn open(&mut self) -> Option<u32> {
        if let Self::Streamed(request) = self {
            *self = request.consume().ok().and_then(io::open_body).map_or(Self::Broken, Self::Opened);
        }
        if let Self::Opened(handle) = self { Some(*handle) } else { None }
    }

    /// Only `wasi:http` can block. A concurrent instance has all of a body before it calls a function that may ask for that.
    fn read(&mut self, id: u32, wants_all: bool) -> std::result::Result<Option<Vec<u8>>, ReadError> {
        if let Some(handle) = self.open() {
            return io::read_chunk(handle, wants_all);
        }
        match self {
            Self::Whole(bytes, read) if *read == bytes.len() => Ok(None),
            Self::Whole(bytes, 0) if wants_all || bytes.len() <= CHUNK_BYTES => Ok(Some(std::mem::take(bytes))),
            Self::Whole(bytes, read) => {
                let start = std::mem::replace(read, bytes.len().min(*read + CHUNK_BYTES));
                Ok(Some(bytes[start..*read].to_vec()))
            }
            Self::Arriving if wants_all => Err(ReadError::Closed),
            Self::Arriving => host::read(id),
            _ => Err(ReadError::CutShort),
        }
    }
}

fn read(ctx: &Ctx<'_>, id: u32, wants_all: bool) -> Result<Option<Vec<u8>>> {
    let read = with(id, |exchange| exchange.content.read(id, wants_all));
    read.unwrap_or(Err(ReadError::Closed)).map_err(|error| error.throw(ctx))
}

/// A chunk, which is empty if none has arrived yet, or null at the end.
pub fn receive(ctx: Ctx<'_>, id: u32) -> Result<Value<'_>> {
    read(&ctx, id, false)?.map_or(Ok(Value::new_null(ctx.clone())), |chunk| Bytes(chunk).into_js(&ctx))
}

pub fn read_to_end(ctx: Ctx<'_>, id: u32) -> Result<Bytes> {
    let mut bytes = read(&ctx, id, true)?.unwrap_or_default();
    while let Some(chunk) = read(&ctx, id, true)? {
        bytes.extend(chunk);
    }
    Ok(Bytes(bytes))
}

pub fn on_readable(id: u32, callback: Function<'_>) -> Result<()> {
    if !concurrent::is_running() {
        event_loop::wait(with(id, |exchange| exchange.content.open()).flatten().unwrap_or(0), callback);
        return Ok(());
    }
    let task = task_for(id, callback)?;
    match with(id, |exchange| matches!(exchange.content, Content::Arriving)) {
        Some(true) => drop(with(id, |exchange| exchange.readers.push(task))),
        _ => wake(id, vec![task]),
    }
    Ok(())
}

pub fn note_readable(id: u32) {
    wake(id, with(id, |exchange| std::mem::take(&mut exchange.readers)).unwrap_or_default());
    release::note_progress(id);
}
