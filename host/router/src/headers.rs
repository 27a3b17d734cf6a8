//! The headers that Fission's router adds. A caller cannot forge those that describe the route.

use std::net::IpAddr;

use http::{HeaderMap, HeaderName, HeaderValue, Uri, header};
use jiff::Timestamp;
use percent_encoding::percent_encode_byte;
use scission_model::{CONFIGURATION_HEADER, Function, REQUEST_ID_HEADER, Timer};

pub(crate) const REQUEST_ID: HeaderName = HeaderName::from_static(REQUEST_ID_HEADER);
pub(crate) const PREFIX: HeaderName = HeaderName::from_static("x-fission-prefix");
const TIMER_NAME: HeaderName = HeaderName::from_static("x-fission-timer-name");
const TIMER_CRON: HeaderName = HeaderName::from_static("x-fission-timer-cron");
const TIMER_TIME: HeaderName = HeaderName::from_static("x-fission-timer-time");
const FULL_URL: HeaderName = HeaderName::from_static("x-fission-full-url");
const FORWARDED_HOST: HeaderName = HeaderName::from_static("x-forwarded-host");
pub(crate) const FORWARDED_FOR: HeaderName = HeaderName::from_static("x-forwarded-for");
const FISSION_PREFIX: &str = "x-fission-";
/// The headers that say who the caller is begin with this.
const AUTH_PREFIX: &str = "x-fission-auth-";
/// Naming these in `Connection` does not remove them. The first five concern the connection and the body's framing,
/// which later steps handle. The others come from the listener or a proxy in front, and a caller must not strip them.
const KEPT: [&str; 9] = [
    "connection",
    "content-length",
    "keep-alive",
    "transfer-encoding",
    "upgrade",
    "forwarded",
    "x-forwarded-for",
    "x-forwarded-host",
    "x-forwarded-proto",
];
const MAX_REQUEST_ID_BYTES: usize = 128;
/// Room for this many headers is reserved in advance, so that the header map grows only once.
const ADDED_HEADERS: usize = 11;

/// Returns the headers that tell a function which function it is, and which version of its configuration to use.
pub(crate) fn identity(function: &Function) -> Vec<(HeaderName, HeaderValue)> {
    let metadata = &function.metadata;
    let fields = [
        ("x-fission-function-name", &*metadata.name),
        ("x-fission-function-namespace", &metadata.namespace),
        ("x-fission-function-uid", &metadata.uid),
        ("x-fission-function-resourceversion", &metadata.resource_version),
    ];
    let version = function.status.configuration.map(|state| state.version.to_string());
    fields
        .into_iter()
        .chain(version.as_deref().map(|version| (CONFIGURATION_HEADER, version)))
        .filter_map(|(name, value)| Some((HeaderName::from_static(name), value.parse().ok()?)))
        .collect()
}

/// Tells a function which timer is calling it, and for which tick.
pub(crate) fn describe_tick(headers: &mut HeaderMap, timer: &Timer, tick: Timestamp) {
    headers.extend(variable_value(timer.name()).map(|name| (TIMER_NAME, name)));
    headers.extend(variable_value(timer.spec.cron.trim()).map(|cron| (TIMER_CRON, cron)));
    headers.insert(TIMER_TIME, tick.as_millisecond().into());
}

/// Returns the caller's request id if it is safe to log, and otherwise a random one.
pub(crate) fn request_id(headers: &HeaderMap) -> HeaderValue {
    let is_loggable = |id: &&HeaderValue| {
        (1..=MAX_REQUEST_ID_BYTES).contains(&id.len()) && id.as_bytes().iter().all(u8::is_ascii_graphic)
    };
    headers.get(REQUEST_ID).filter(is_loggable).cloned().unwrap_or_else(|| {
        let mut digits = [0; 32];
        let _ = hex::encode_to_slice(fastrand::u128(..).to_be_bytes(), &mut digits);
        HeaderValue::from_bytes(&digits).unwrap_or(HeaderValue::from_static("-"))
    })
}

/// Formats a client's address as a header value.
pub(crate) fn peer(address: IpAddr) -> Option<HeaderValue> {
    address.to_canonical().to_string().try_into().ok()
}

/// Removes any `x-fission-` headers that the caller sent, and those that it meant for this connection only. Then adds
/// the request id, the URL and the forwarding headers.
pub(crate) fn describe_request(
    headers: &mut HeaderMap,
    uri: &Uri,
    host: HeaderValue,
    id: HeaderValue,
    peer: Option<&HeaderValue>,
) {
    for name in named_in_connection(headers) {
        headers.remove(name);
    }
    remove_forged(headers);
    let _ = headers.try_reserve(ADDED_HEADERS);
    headers.insert(REQUEST_ID, id);
    headers.extend(uri.path_and_query().and_then(|url| Some((FULL_URL, url.as_str().try_into().ok()?))));
    // If a proxy in front has already said where the request was sent, its headers are kept.
    if !headers.contains_key(header::FORWARDED) && !headers.contains_key(FORWARDED_HOST) {
        let forwarded = HeaderValue::try_from([b"host=\"", host.as_bytes(), b"\""].concat());
        headers.extend(forwarded.map(|forwarded| (header::FORWARDED, forwarded)));
        headers.insert(FORWARDED_HOST, host.clone());
    }
    headers.insert(header::HOST, host);
    if let Some(peer) = peer {
        let chain = forwarded_for(headers, peer);
        headers.insert(FORWARDED_FOR, chain);
    }
}

/// Adds what a topic's message lacks, since it was never a request.
pub(crate) fn describe_message(headers: &mut HeaderMap, uri: &Uri, host: HeaderValue) {
    remove_where(headers, mimics_auth);
    headers.entry(header::HOST).or_insert(host);
    if !headers.contains_key(FULL_URL) {
        headers.extend(uri.path().try_into().map(|url| (FULL_URL, url)));
    }
}

/// Removes the headers or trailers that only the router may set.
pub(crate) fn remove_forged(fields: &mut HeaderMap) {
    remove_where(fields, |name| name.as_str().starts_with(FISSION_PREFIX) || mimics_auth(name));
}

fn remove_where(fields: &mut HeaderMap, is_unwanted: impl Fn(&HeaderName) -> bool) {
    for name in fields.keys().filter(|name| is_unwanted(name)).cloned().collect::<Vec<_>>() {
        fields.remove(name);
    }
}

/// Whether a function may take the header `name` for `known`. CGI, WSGI and PHP turn `-`, `_` and `.` all into `_`.
pub(crate) fn reads_as(name: &str, known: &str) -> bool {
    let is_same = |(sent, known): (u8, u8)| sent == known || (known == b'-' && !sent.is_ascii_alphanumeric());
    name.len() == known.len() && name.bytes().zip(known.bytes()).all(is_same)
}

fn mimics_auth(name: &HeaderName) -> bool {
    name.as_str().get(..AUTH_PREFIX.len()).is_some_and(|start| reads_as(start, AUTH_PREFIX) && start != AUTH_PREFIX)
}

/// Splits a header's value at its commas.
pub(crate) fn list_items(line: &HeaderValue) -> impl Iterator<Item = &[u8]> {
    line.as_bytes().split(|byte| *byte == b',').map(<[u8]>::trim_ascii)
}

fn named_in_connection(headers: &HeaderMap) -> Vec<HeaderName> {
    headers
        .get_all(header::CONNECTION)
        .iter()
        .flat_map(list_items)
        .filter_map(|name| std::str::from_utf8(name).ok())
        .filter(|name| !KEPT.iter().any(|kept| kept.eq_ignore_ascii_case(name)) && headers.contains_key(*name))
        .filter_map(|name| name.parse().ok())
        .collect()
}

/// Joins the addresses that the request lists, and then the peer's, in one line. Many programs read only the first.
fn forwarded_for(headers: &HeaderMap, peer: &HeaderValue) -> HeaderValue {
    let earlier = || headers.get_all(FORWARDED_FOR).into_iter().filter(|line| !line.is_empty());
    let length: usize = earlier().map(|line| line.len() + ", ".len()).sum();
    if length == 0 {
        return peer.clone();
    }
    let mut chain: Vec<u8> = Vec::with_capacity(length + peer.len());
    for line in earlier() {
        chain.extend_from_slice(line.as_bytes());
        chain.extend_from_slice(b", ");
    }
    chain.extend_from_slice(peer.as_bytes());
    HeaderValue::try_from(chain).unwrap_or_else(|_| peer.clone())
}

/// Returns the name of the header that carries a template's variable.
pub(crate) fn variable_name(variable: &str) -> Option<HeaderName> {
    HeaderName::try_from(format!("{FISSION_PREFIX}params-{variable}")).ok()
}

/// Percent-encodes the control characters in a variable's value, which a header cannot hold.
pub(crate) fn variable_value(value: &str) -> Option<HeaderValue> {
    let mut text: Vec<u8> = Vec::with_capacity(value.len());
    for byte in value.bytes() {
        match byte.is_ascii_control() {
            true => text.extend(percent_encode_byte(byte).bytes()),
            false => text.push(byte),
        }
    }
    HeaderValue::try_from(text).ok()
}
