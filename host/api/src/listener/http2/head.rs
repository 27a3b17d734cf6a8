//! Translates heads, so that a handler sees and writes HTTP/1.1 whichever version the client speaks.

use axum::http::{
    HeaderMap, HeaderName, HeaderValue, StatusCode, Version,
    header::{self, Entry},
    request, response,
};
use jiff::{Timestamp, fmt::rfc2822::DateTimePrinter};

/// These make an HTTP/2 response malformed (RFC 9113, section 8.2.2).
const CONNECTION_SPECIFIC: [HeaderName; 6] = [
    header::CONNECTION,
    header::TE,
    header::TRANSFER_ENCODING,
    header::UPGRADE,
    HeaderName::from_static("keep-alive"),
    HeaderName::from_static("proxy-connection"),
];

/// Returns the length that the request declares.
pub(super) fn translate_request(head: &mut request::Parts, has_body: bool) -> Option<u64> {
    head.version = Version::HTTP_11;
    let headers = &mut head.headers;
    trim_values(headers);
    if let Some(host) = head.uri.authority().and_then(|authority| authority.as_str().try_into().ok()) {
        headers.insert(header::HOST, host);
    }
    if let Some(path) = head.uri.path_and_query() {
        head.uri = path.clone().into();
    }
    if let Entry::Occupied(mut cookies) = headers.entry(header::COOKIE) {
        let joined = cookies.iter().map(HeaderValue::as_bytes).collect::<Vec<_>>().join(&b"; "[..]);
        if let Ok(joined) = joined.try_into() {
            cookies.insert(joined);
        }
    }
    let length = settle_length(headers, None);
    if length.is_none() && has_body {
        headers.insert(header::TRANSFER_ENCODING, HeaderValue::from_static("chunked"));
    }
    length
}

/// `length` is the body's, if that is known. Returns the number of bytes to send, if that is known.
pub(super) fn translate_response(head: &mut response::Parts, length: Option<u64>, is_head: bool) -> Option<u64> {
    let headers = &mut head.headers;
    translate_fields(headers);
    if !headers.contains_key(header::DATE) {
        let now = DateTimePrinter::new().timestamp_to_rfc9110_string(&Timestamp::now());
        if let Some(now) = now.ok().and_then(|now| HeaderValue::try_from(now).ok()) {
            let _ = headers.try_insert(header::DATE, now);
        }
    }
    match head.status {
        StatusCode::NO_CONTENT | StatusCode::NOT_MODIFIED => drop(headers.remove(header::CONTENT_LENGTH)),
        // A handler may have left the body out, so an empty one says nothing about what GET would get.
        _ if is_head => drop(settle_length(headers, length.filter(|length| *length > 0))),
        _ => return settle_length(headers, length),
    }
    Some(0)
}

/// Makes a response's headers or trailers valid in HTTP/2.
pub(super) fn translate_fields(fields: &mut HeaderMap) {
    CONNECTION_SPECIFIC.iter().for_each(|name| drop(fields.remove(name)));
    trim_values(fields);
}

/// HTTP/1 ignores space around a value, and HTTP/2 forbids it.
fn trim_values(fields: &mut HeaderMap) {
    for value in fields.values_mut() {
        let trimmed = value.as_bytes().trim_ascii();
        if trimmed.len() < value.len()
            && let Ok(trimmed) = HeaderValue::from_bytes(trimmed)
        {
            *value = trimmed;
        }
    }
}

/// Leaves one valid `Content-Length`, or none, and returns it.
fn settle_length(headers: &mut HeaderMap, otherwise: Option<u64>) -> Option<u64> {
    let declared = headers.get(header::CONTENT_LENGTH).and_then(|value| value.to_str().ok()?.parse().ok());
    let length = declared.or(otherwise);
    match length {
        Some(length) => drop(headers.try_insert(header::CONTENT_LENGTH, length.into())),
        None => drop(headers.remove(header::CONTENT_LENGTH)),
    }
    length
}
