//! The request being served. JavaScript names it by id in every call, so code left over from an
//! earlier request can neither read this one nor answer it.

use std::cell::{Cell, RefCell};

use rquickjs::{Ctx, Exception, Function, Result, function::Opt};
use wasip2::http::types::IncomingRequest;

use crate::{
    direct::replies,
    headers,
    io::{self, Handle},
    task::Task,
    values::{Bytes, Text},
};

/// The size of each write, which is well below the host's limit for one call.
const CHUNK_BYTES: usize = 512 * 1024;

/// The request's body.
pub enum Content {
    Whole(Vec<u8>),
    Streamed(IncomingRequest),
}

#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Owed,
    Streaming,
    Given,
}

struct Exchange {
    id: u32,
    content: Content,
    body: Option<u32>,
    answer: Answer,
    /// The number of promises that keep the instance running after it has sent the response.
    lingering: i32,
    /// Whether the work that the request leaves pending is finished after its response.
    finishes_work: bool,
    has_left: bool,
    /// What to call if the caller leaves.
    watchers: Vec<Task>,
}

thread_local! {
    static CURRENT: RefCell<Option<Exchange>> = const { RefCell::new(None) };
    static LAST_ID: Cell<u32> = const { Cell::new(0) };
}

/// Starts a request, and returns its id.
pub fn begin(content: Content) -> u32 {
    let id = LAST_ID.get().checked_add(1).unwrap_or(1);
    LAST_ID.set(id);
    CURRENT.set(Some(Exchange {
        id,
        content,
        body: None,
        answer: Answer::Owed,
        lingering: 0,
        finishes_work: false,
        has_left: false,
        watchers: Vec::new(),
    }));
    id
}

/// Returns a header's first value in a request's head.
pub fn header<'h>(head: &'h str, wanted: &str) -> Option<&'h str> {
    let mut lines = head.split('\n').skip(2);
    std::iter::from_fn(|| lines.next().zip(lines.next())).find_map(|(name, value)| (name == wanted).then_some(value))
}

/// The body's media type, which may be empty; or nothing if there is no body.
pub fn body_type<'h>(head: &'h str, content: &Content) -> Option<&'h str> {
    let is_usually_bodiless = head.starts_with("GET\n") || head.starts_with("HEAD\n");
    if is_usually_bodiless && matches!(content, Content::Whole(bytes) if bytes.is_empty()) {
        return None;
    }
    let header = |wanted| header(head, wanted);
    // The host hides Transfer-Encoding, so a body of unknown length cannot be ruled out.
    let has_body = header("content-length").map_or(!is_usually_bodiless, |length| length != "0");
    has_body.then(|| header("content-type").unwrap_or(""))
}

pub fn end() {
    if !is_answered() {
        fail(current_id(), Text("the function ended without finishing its response".into()));
    }
    CURRENT.take().and_then(|exchange| exchange.body).into_iter().for_each(io::close);
}

/// Returns the current request's id, or 0 while the function is loading.
pub fn current_id() -> u32 {
    CURRENT.with_borrow(|current| current.as_ref().map_or(0, |exchange| exchange.id))
}

pub fn linger(id: u32, change: i32) {
    with(id, |exchange| exchange.lingering += change);
}

pub fn ask_to_finish_work(id: u32) {
    with(id, |exchange| exchange.finishes_work = true);
}

pub fn finishes_work() -> bool {
    with(current_id(), |exchange| exchange.finishes_work) == Some(true)
}

pub fn watch_caller(id: u32, callback: Function<'_>) {
    with(id, |exchange| exchange.watchers.push(Task::new(callback)));
}

pub fn is_caller_watched() -> bool {
    with(current_id(), |exchange| !exchange.watchers.is_empty() && exchange.answer != Answer::Given) == Some(true)
}

/// Returns the caller's watchers, once, if the caller has left.
pub fn take_watchers_if_left() -> Vec<Task> {
    let watchers = with(current_id(), |Exchange { answer, has_left, watchers, .. }| {
        *has_left |= !watchers.is_empty() && *answer != Answer::Given && replies::has_caller_left();
        has_left.then(|| std::mem::take(watchers))
    });
    watchers.flatten().unwrap_or_default()
}

pub fn is_over() -> bool {
    is_answered() && with(current_id(), |exchange| exchange.lingering == 0) != Some(false)
}

pub fn is_answered() -> bool {
    CURRENT.with_borrow(|current| current.as_ref().is_none_or(|exchange| exchange.answer == Answer::Given))
}

fn with<T>(id: u32, act: impl FnOnce(&mut Exchange) -> T) -> Option<T> {
    CURRENT.with_borrow_mut(|current| current.as_mut().filter(|exchange| exchange.id == id).map(act))
}

/// Returns the handle of the request's body. After the request has ended it returns 0, which is never a valid handle.
pub fn body(id: u32) -> u32 {
    let handle = with(id, |exchange| {
        exchange.body = exchange.body.or_else(|| match &mut exchange.content {
            Content::Whole(bytes) => Some(io::open(Handle::Whole(std::mem::take(bytes).into()))),
            Content::Streamed(request) => io::open_body(request.consume().ok()?),
        });
        exchange.body
    });
    handle.flatten().unwrap_or(0)
}

fn answer(id: u32) -> Answer {
    with(id, |exchange| exchange.answer).unwrap_or(Answer::Given)
}

fn advance(id: u32, answer: Answer) {
    with(id, |exchange| exchange.answer = answer);
}

/// Sends a complete response if a body is given. Otherwise it starts one, and `write` and `finish` must follow.
pub fn respond(ctx: Ctx<'_>, id: u32, status: i32, headers: Vec<Text>, Opt(whole): Opt<Bytes>) -> Result<()> {
    let mut entries = headers::entries(headers);
    entries.retain(|(name, _)| !name.eq_ignore_ascii_case("host"));
    start(&ctx, id, status, entries, whole)
}

/// Sends a complete response whose only header is its content type, which is the common case.
pub fn respond_plainly(ctx: Ctx<'_>, id: u32, status: i32, is_json: bool, whole: Bytes) -> Result<()> {
    let media_type = if is_json { "application/json; charset=utf-8" } else { "text/html; charset=utf-8" };
    start(&ctx, id, status, vec![("content-type".into(), media_type.into())], Some(whole))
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
        let (sent, now) = match &whole {
            Some(Bytes(bytes)) if bytes.len() <= CHUNK_BYTES => (replies::send(status, &entries, bytes), Answer::Given),
            _ => {
                entries
                    .extend(whole.iter().map(|Bytes(bytes)| ("content-length".into(), bytes.len().to_string().into())));
                (replies::begin(status, &entries), Answer::Streaming)
            }
        };
        sent.map_err(|_| headers::refusal(ctx, &entries))?;
        advance(id, now);
    }
    if let Some(whole) = whole {
        write(id, whole);
        finish(id);
    }
    Ok(())
}

/// Returns false once the caller has gone, which also ends the request.
pub fn write(id: u32, Bytes(chunk): Bytes) -> bool {
    if answer(id) == Answer::Streaming && !chunk.chunks(CHUNK_BYTES).all(replies::write) {
        with(id, |exchange| exchange.has_left = true);
        advance(id, Answer::Given);
    }
    answer(id) == Answer::Streaming
}

pub fn finish(id: u32) {
    if answer(id) == Answer::Streaming {
        replies::finish();
    }
    advance(id, Answer::Given);
}

/// Fails the request. The caller gets a 500, or a truncated response if it has already begun.
pub fn fail(id: u32, Text(cause): Text) {
    if answer(id) != Answer::Given {
        replies::fail(&cause);
    }
    advance(id, Answer::Given);
}
