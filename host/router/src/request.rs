//! Checks a request before it is resolved, and gives it the headers that every function receives.

use http::{HeaderValue, Uri, header, request::Parts, uri::Authority};
use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use scission_model::{CALL_DEPTH_HEADER, Fault, FaultKind, Key, MAX_CALL_DEPTH, Name, Timer};

use crate::headers;

/// Who sent a request. This decides what the request can reach.
#[derive(Clone, Copy)]
pub(crate) enum Origin<'a> {
    /// A client of the router's port, with the client's address.
    Outside(Option<&'a HeaderValue>),
    /// Another service calls this function, as the controller does for `function test`.
    Platform(&'a Key),
    /// A timer calls its function, on schedule or because a user asked for a run.
    Timer { function: &'a Key, timer: &'a Timer, tick: Timestamp },
    /// The dispatcher delivers a stored request to this function. A router prepared it before it was stored.
    Queued(&'a Key),
    /// A function in this namespace. The function's worker has set the call depth header.
    Function(&'a Name),
}

/// Returns the host and the URI that the request was sent to. The URI is taken out of `head`, and the caller puts
/// back the one that the function is to see.
pub(crate) fn prepare(head: &mut Parts, id: &HeaderValue, origin: Origin<'_>) -> Result<(Authority, Uri), Fault> {
    let (host, authority) = host_of(head)?;
    let uri = std::mem::take(&mut head.uri);
    if uri.path().split('/').any(|segment| percent_decode_str(segment).eq(*b"..")) {
        return Err(Fault::new(FaultKind::BadRequest, "a path cannot hold a .. segment"));
    }
    let (peer, depth) = match origin {
        Origin::Outside(peer) => (peer, None),
        Origin::Platform(_) | Origin::Timer { .. } => (None, None),
        Origin::Queued(_) => {
            headers::describe_message(&mut head.headers, &uri, host);
            return Ok((authority, uri));
        }
        Origin::Function(_) => (None, Some(depth_of(head)?)),
    };
    headers::describe_request(&mut head.headers, &uri, host, id.clone(), peer);
    if let Some(depth) = depth {
        head.headers.insert(CALL_DEPTH_HEADER, depth);
    }
    if let Origin::Timer { timer, tick, .. } = origin {
        headers::describe_tick(&mut head.headers, timer, tick);
    }
    Ok((authority, uri))
}

/// Builds the URI that a function sees. An empty path becomes `/`.
pub(crate) fn function_uri(path: &str, query: Option<&str>) -> Result<Uri, Fault> {
    let path = if path.is_empty() { "/" } else { path };
    let uri = match query {
        None if path == "/" => return Ok(Uri::default()),
        None => Uri::try_from(path),
        Some(query) => Uri::try_from(format!("{path}?{query}")),
    };
    uri.map_err(|error| Fault::new(FaultKind::BadRequest, error))
}

fn depth_of(head: &Parts) -> Result<HeaderValue, Fault> {
    let is_within = |depth: &&HeaderValue| {
        depth.to_str().ok().and_then(|text| text.parse().ok()).is_some_and(|depth: u8| depth <= MAX_CALL_DEPTH)
    };
    head.headers.get(CALL_DEPTH_HEADER).filter(is_within).cloned().ok_or_else(|| {
        Fault::new(
            FaultKind::TooDeep,
            format_args!("calls between functions may nest at most {MAX_CALL_DEPTH} deep; look for a loop"),
        )
    })
}

fn host_of(head: &Parts) -> Result<(HeaderValue, Authority), Fault> {
    let host = match (head.uri.authority(), head.headers.get(header::HOST)) {
        (Some(authority), _) => authority.as_str().try_into().ok(),
        (None, host) => Some(host.cloned().unwrap_or(HeaderValue::from_static("localhost"))),
    };
    let parsed = host.and_then(|host| Some((host.clone(), Authority::try_from(host.as_bytes()).ok()?)));
    parsed.ok_or_else(|| Fault::new(FaultKind::BadRequest, "the Host header is not a valid host name or address"))
}
