//! The request being served. JavaScript names it by id in every call, so code left over from an
//! earlier request can neither read this one nor answer it.

use std::cell::{Cell, RefCell};

use rquickjs::{Ctx, Exception, Result, function::Opt};
use wasip2::{
    http::types::{ErrorCode, Fields, IncomingRequest, Method, OutgoingBody, OutgoingResponse, ResponseOutparam},
    io::streams::OutputStream,
};

use crate::{
    io,
    values::{Bytes, Text},
};

/// These belong to the connection, which the host manages.
const CONNECTION_HEADERS: [&str; 9] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "transfer-encoding",
    "upgrade",
    "host",
    "http2-settings",
];

enum Answer {
    Owed(ResponseOutparam),
    Streaming(OutputStream, OutgoingBody),
    Given,
}

struct Exchange {
    id: u32,
    request: IncomingRequest,
    body: Option<u32>,
    answer: Answer,
    /// How many promises the instance must go on running for, once it has answered.
    lingering: i32,
}

thread_local! {
    static CURRENT: RefCell<Option<Exchange>> = const { RefCell::new(None) };
    static LAST_ID: Cell<u32> = const { Cell::new(0) };
}

pub struct Head {
    pub id: u32,
    pub method: String,
    pub url: String,
    pub headers: String,
    pub has_body: bool,
}

pub fn begin(request: IncomingRequest, response: ResponseOutparam) -> Head {
    let id = LAST_ID.get().checked_add(1).unwrap_or(1);
    LAST_ID.set(id);
    let method = method_name(request.method());
    let mut entries = request.headers().entries();
    entries.insert(0, ("host".into(), request.authority().unwrap_or_default().into()));
    let declared_length = entries.iter().find(|(name, _)| name == "content-length").map(|(_, value)| value != b"0");
    let headers = header_lines(&entries);
    // The host hides Transfer-Encoding, so a body of unknown length cannot be ruled out.
    let has_body = declared_length.unwrap_or(!matches!(&*method, "GET" | "HEAD"));
    let url = request.path_with_query().unwrap_or_else(|| "/".into());
    CURRENT.set(Some(Exchange { id, request, body: None, answer: Answer::Owed(response), lingering: 0 }));
    Head { id, method, url, headers, has_body }
}

/// Names and values by turns, each on a line. One string is cheap to make, and most functions never split it.
pub fn header_lines(entries: &[(String, Vec<u8>)]) -> String {
    let mut lines = String::with_capacity(entries.iter().map(|(name, value)| name.len() + value.len() + 2).sum());
    entries.iter().for_each(|(name, value)| lines.extend([name, "\n", &String::from_utf8_lossy(value), "\n"]));
    lines.pop();
    lines
}

fn method_name(method: Method) -> String {
    match method {
        Method::Get => "GET",
        Method::Head => "HEAD",
        Method::Post => "POST",
        Method::Put => "PUT",
        Method::Delete => "DELETE",
        Method::Connect => "CONNECT",
        Method::Options => "OPTIONS",
        Method::Trace => "TRACE",
        Method::Patch => "PATCH",
        Method::Other(name) => return name,
    }
    .into()
}

pub fn end() {
    if !is_answered() {
        fail(current_id(), Text("it ended without finishing its response; return { status, body }, or call the callback if it takes two parameters, or end context.response".into()));
    }
    CURRENT.take().and_then(|exchange| exchange.body).into_iter().for_each(io::close);
}

/// 0 while the function loads.
pub fn current_id() -> u32 {
    CURRENT.with_borrow(|current| current.as_ref().map_or(0, |exchange| exchange.id))
}

pub fn linger(id: u32, change: i32) {
    with(id, |exchange| exchange.lingering += change);
}

pub fn is_over() -> bool {
    is_answered() && with(current_id(), |exchange| exchange.lingering == 0) != Some(false)
}

fn is_answered() -> bool {
    CURRENT.with_borrow(|current| current.as_ref().is_none_or(|exchange| matches!(exchange.answer, Answer::Given)))
}

fn with<T>(id: u32, act: impl FnOnce(&mut Exchange) -> T) -> Option<T> {
    CURRENT.with_borrow_mut(|current| current.as_mut().filter(|exchange| exchange.id == id).map(act))
}

/// The handle of the request's body; 0, which is never open, once the request is over.
pub fn body(id: u32) -> u32 {
    let handle = with(id, |exchange| {
        exchange.body = exchange.body.or_else(|| io::open_body(exchange.request.consume().ok()?));
        exchange.body
    });
    handle.flatten().unwrap_or(0)
}

/// Names and values by turns.
pub fn to_fields(ctx: &Ctx<'_>, headers: Vec<Text>, length: Option<usize>) -> Result<Fields> {
    let mut texts = headers.into_iter();
    let pairs = std::iter::from_fn(|| Some((texts.next()?.0, texts.next()?.0.into_bytes())));
    let is_ours = |name: &str| {
        CONNECTION_HEADERS.iter().any(|own| own.eq_ignore_ascii_case(name))
            || (length.is_some() && name.eq_ignore_ascii_case("content-length"))
    };
    let mut entries: Vec<_> = pairs.filter(|(name, _)| !is_ours(name)).collect();
    entries.extend(length.map(|length| ("content-length".into(), length.to_string().into())));
    Fields::from_list(&entries).map_err(|_| {
        let bad = entries.iter().find(|entry| Fields::from_list(std::slice::from_ref(entry)).is_err());
        Exception::throw_type(ctx, &format!("Invalid character in header {:?}", bad.map_or("", |(name, _)| name)))
    })
}

/// With a body, that is the whole response. Without one, `write` and `finish` follow.
pub fn respond(ctx: Ctx<'_>, id: u32, status: i32, headers: Vec<Text>, Opt(whole): Opt<Bytes>) -> Result<()> {
    let status = u16::try_from(status).ok().filter(|status| (200..1000).contains(status));
    let status =
        status.ok_or_else(|| Exception::throw_range(&ctx, "Invalid status code: it must be from 200 to 999"))?;
    let has_content = !matches!(status, 204 | 304);
    let length = whole.as_ref().filter(|_| has_content).map(|Bytes(bytes)| bytes.len());
    let fields = to_fields(&ctx, headers, length)?;
    if !has_content {
        let _ = fields.delete("content-type");
    }
    let response = OutgoingResponse::new(fields);
    let _ = response.set_status_code(status);
    with(id, |exchange| {
        if matches!(exchange.answer, Answer::Owed(_))
            && let Ok(body) = response.body()
            && let Ok(stream) = body.write()
            && let Answer::Owed(outparam) = std::mem::replace(&mut exchange.answer, Answer::Streaming(stream, body))
        {
            ResponseOutparam::set(outparam, Ok(response));
        }
    });
    if let Some(whole) = whole {
        if has_content {
            write(id, whole);
        }
        finish(id);
    }
    Ok(())
}

/// Returns false once the caller has gone, which also ends the request.
pub fn write(id: u32, Bytes(chunk): Bytes) -> bool {
    let written = with(id, |exchange| match &exchange.answer {
        Answer::Streaming(stream, _) if io::write_all(stream, &chunk) => true,
        Answer::Streaming(..) => {
            exchange.answer = Answer::Given;
            false
        }
        _ => false,
    });
    written == Some(true)
}

pub fn finish(id: u32) {
    if let Some(Answer::Streaming(stream, body)) =
        with(id, |exchange| std::mem::replace(&mut exchange.answer, Answer::Given))
    {
        drop(stream);
        let _ = OutgoingBody::finish(body, None);
    }
}

/// The caller gets a 500, or, if the response has begun, sees it cut short.
pub fn fail(id: u32, Text(cause): Text) {
    if let Some(Answer::Owed(outparam)) = with(id, |exchange| std::mem::replace(&mut exchange.answer, Answer::Given)) {
        ResponseOutparam::set(outparam, Err(ErrorCode::InternalError(Some(cause))));
    }
}
