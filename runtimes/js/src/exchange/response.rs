//! Answering a request. A serial instance blocks until its caller has read enough, and a concurrent one queues.

use rquickjs::{Ctx, Exception, Function, Result, function::Opt};

use super::{Answer, Content, disconnect, task_for, wake, with};
use crate::{
    concurrent::{self, host, release},
    direct::replies,
    event_loop, headers,
    values::{Bytes, Text},
};

/// The size of each write, which is well below the host's limit for one call.
pub const CHUNK_BYTES: usize = 512 * 1024;
/// A writer that never pauses must not take the whole instance to its memory limit for the sake of one slow reader.
const MAX_WEBSOCKET_BACKLOG_MIB: usize = 16;
/// A program may write a large response in one go, and this is half of the default memory limit.
const MAX_RESPONSE_BACKLOG_MIB: usize = 64;

thread_local! {
    /// The headers of `respond_plainly`, made once.
    static PLAIN_HEADERS: [headers::Entries; 2] = ["text/html; charset=utf-8", "application/json; charset=utf-8"]
        .map(|media_type| vec![("content-type".into(), media_type.into())]);
}

fn answer(id: u32) -> Answer {
    with(id, |exchange| exchange.answer).unwrap_or(Answer::Given)
}

fn advance(id: u32, answer: Answer) {
    with(id, |exchange| exchange.answer = answer);
    release::note_progress(id);
}

/// Sends a complete response if a body is given. Otherwise it starts one, and `write` and `finish` must follow.
pub fn respond(ctx: Ctx<'_>, id: u32, status: i32, headers: Vec<Text>, Opt(whole): Opt<Bytes>) -> Result<()> {
    let mut entries = headers::entries(headers);
    entries.retain(|(name, _)| !name.eq_ignore_ascii_case("host"));
    start(&ctx, id, status, entries, whole)
}

/// Sends a complete response whose only header is its content type, which is the common case.
pub fn respond_plainly(ctx: Ctx<'_>, id: u32, status: i32, is_json: bool, whole: Bytes) -> Result<()> {
    PLAIN_HEADERS.with(|[html, json]| {
        let entries = if is_json { json } else { html };
        match status {
            200 if whole.0.len() <= CHUNK_BYTES && answer(id) == Answer::Owed => {
                send_head(&ctx, id, 200, entries, Some(&whole.0))
            }
            _ => start(&ctx, id, status, entries.clone(), Some(whole)),
        }
    })
}

fn start(ctx: &Ctx<'_>, id: u32, status: i32, mut entries: headers::Entries, mut whole: Option<Bytes>) -> Result<()> {
    let status = u16::try_from(status).ok().filter(|status| (200..1000).contains(status));
    let status =
        status.ok_or_else(|| Exception::throw_range(ctx, "Invalid status code: it must be from 200 to 999"))?;
    if matches!(status, 204 | 304) {
        entries.retain(|(name, _)| !name.eq_ignore_ascii_case("content-type"));
        whole.iter_mut().for_each(|Bytes(bytes)| bytes.clear());
    }
    if whole.is_some() {
        entries.retain(|(name, _)| !name.eq_ignore_ascii_case("content-length"));
    }
    if answer(id) == Answer::Owed {
        let short = whole.as_ref().map(|Bytes(bytes)| bytes.as_slice()).filter(|bytes| bytes.len() <= CHUNK_BYTES);
        if let (Some(Bytes(bytes)), None) = (&whole, short) {
            entries.push(("content-length".into(), bytes.len().to_string().into()));
        }
        send_head(ctx, id, status, &entries, short)?;
        if short.is_some() {
            return Ok(());
        }
    }
    if let Some(whole) = whole {
        write(id, whole);
        finish(id);
    }
    Ok(())
}

/// With a body, the response is complete.
fn send_head(ctx: &Ctx<'_>, id: u32, status: u16, entries: &headers::Entries, body: Option<&[u8]>) -> Result<()> {
    let sent = match body {
        _ if concurrent::is_running() => host::respond(id, status, entries, body),
        Some(bytes) => replies::send(status, entries, bytes),
        None => replies::begin(status, entries),
    };
    sent.map_err(|_| headers::refusal(ctx, entries))?;
    match body {
        Some(_) => advance(id, Answer::Given),
        None => begin_streaming(id),
    }
    Ok(())
}

fn begin_streaming(id: u32) {
    let is_unheard = concurrent::is_running() && with(id, |exchange| exchange.has_left) == Some(true);
    advance(id, if is_unheard { Answer::Given } else { Answer::Streaming });
}

/// Accepts a WebSocket's handshake.
pub fn upgrade(ctx: Ctx<'_>, id: u32, headers: Vec<Text>) -> Result<()> {
    if answer(id) != Answer::Owed {
        return Ok(());
    }
    let upgraded = match concurrent::is_running() {
        true => host::upgrade(id, &headers::entries(headers)),
        false => Err("the request is not a WebSocket's handshake".into()),
    };
    upgraded.map_err(|why| Exception::throw_type(&ctx, &format!("Cannot accept the WebSocket: {why}")))?;
    with(id, |exchange| {
        exchange.outbox.is_websocket = true;
        exchange.content = if exchange.has_left { Content::Broken } else { Content::Arriving };
    });
    begin_streaming(id);
    Ok(())
}

/// Returns false once the caller has gone, which also ends the request.
pub fn write(id: u32, Bytes(chunk): Bytes) -> bool {
    if answer(id) != Answer::Streaming {
        return false;
    }
    if concurrent::is_running() {
        enqueue(id, chunk);
    } else if !chunk.chunks(CHUNK_BYTES).all(replies::write) {
        with(id, |exchange| exchange.has_left = true);
        advance(id, Answer::Given);
    }
    answer(id) == Answer::Streaming
}

fn enqueue(id: u32, chunk: Vec<u8>) {
    let Some((backlog, is_websocket)) = with(id, |it| (it.outbox.backlog() >> 20, it.outbox.is_websocket)) else {
        return;
    };
    if is_websocket && backlog >= MAX_WEBSOCKET_BACKLOG_MIB {
        let cause = format!("the WebSocket's peer reads too slowly: {backlog} MiB of messages were waiting to be sent");
        fail(id, Text(cause));
    } else if backlog >= MAX_RESPONSE_BACKLOG_MIB {
        let fix = "when write returns false, wait for the 'drain' event";
        fail(id, Text(format!("{backlog} MiB of the response were waiting to be sent; {fix}")));
    } else if with(id, |exchange| exchange.outbox.write(id, chunk)) == Some(false) {
        disconnect(id);
    }
}

pub fn is_full(id: u32) -> bool {
    with(id, |exchange| exchange.outbox.is_full()) == Some(true)
}

pub fn unsent(id: u32) -> usize {
    with(id, |exchange| exchange.outbox.unsent()).unwrap_or(0)
}

pub fn on_writable(id: u32, callback: Function<'_>) -> Result<()> {
    let task = task_for(id, callback)?;
    if is_full(id) {
        with(id, |exchange| exchange.writers.push(task));
        wake_writers(id);
    } else {
        event_loop::add_tick(task);
    }
    Ok(())
}

/// The host says nothing more about a response that is complete, so its writers need not wait for room.
fn wake_writers(id: u32) {
    let writers = with(id, |exchange| {
        let is_complete = exchange.answer == Answer::Given && exchange.outbox.is_empty();
        (is_complete || !exchange.outbox.is_host_full()).then(|| std::mem::take(&mut exchange.writers))
    });
    wake(id, writers.flatten().unwrap_or_default());
}

/// Lets an exchange write on, now that the others have had their turn.
pub fn end_burst(id: u32) {
    with(id, |exchange| exchange.outbox.end_burst());
}

pub fn note_writable(id: u32) {
    let had_unsent = unsent(id) > 0;
    if with(id, |exchange| exchange.outbox.flush(id)) == Some(false) {
        return disconnect(id);
    }
    if had_unsent && answer(id) == Answer::Given {
        finish_if_sent(id);
    }
    wake_writers(id);
}

pub fn finish(id: u32) {
    let was_streaming = answer(id) == Answer::Streaming;
    advance(id, Answer::Given);
    match was_streaming {
        true if concurrent::is_running() => finish_if_sent(id),
        true => replies::finish(),
        false => {}
    }
}

fn finish_if_sent(id: u32) {
    if unsent(id) == 0 {
        host::finish(id);
        wake_writers(id);
        release::note_progress(id);
    }
}

/// Fails the request. The caller gets a 500, or a truncated response if it has already begun.
pub fn fail(id: u32, Text(cause): Text) {
    if answer(id) == Answer::Given {
        return;
    }
    if concurrent::is_running() {
        host::fail(id, &cause);
        disconnect(id);
    } else {
        replies::fail(&cause);
    }
    advance(id, Answer::Given);
}
