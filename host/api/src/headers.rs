//! The headers that Scission's own services add to requests and responses.

use axum::http::{HeaderMap, HeaderName};

/// Carries the token when `Authorization` cannot, because that header belongs to the function or a proxy removes it.
pub const TOKEN_HEADER: HeaderName = HeaderName::from_static("x-scission-token");
/// Marks a call from one function to another, and proves the caller's namespace.
pub const CALLER_HEADER: HeaderName = HeaderName::from_static("x-scission-caller");
/// Names the revision or function that a relayed request is for, as `NAMESPACE/NAME`.
pub const TARGET_HEADER: HeaderName = HeaderName::from_static("x-scission-target");
/// Marks a relayed request as a stored one, whose headers a router has already vetted.
pub const QUEUED_HEADER: HeaderName = HeaderName::from_static("x-scission-queued");
/// Marks a response as an error of the receiving service, rather than the function's answer.
pub const FAULT_HEADER: HeaderName = HeaderName::from_static("x-scission-fault");

/// Cleans a request that a function wrote, so that no service can mistake it for a relayed one.
pub fn strip_relay_headers(headers: &mut HeaderMap) {
    [TOKEN_HEADER, TARGET_HEADER].iter().for_each(|name| drop(headers.remove(name)));
}
