//! The headers that Scission's own services add to requests and responses.

use axum::http::{HeaderMap, HeaderName};

/// Carries the token when `Authorization` cannot, because that header belongs to the function or a proxy removes it.
pub const TOKEN_HEADER: HeaderName = HeaderName::from_static("x-scission-token");
/// Marks a call from one function to another, and proves the caller's namespace.
pub const CALLER_HEADER: HeaderName = HeaderName::from_static("x-scission-caller");
/// Names the revision or function that a relayed request is for, as `NAMESPACE/NAME`.
pub const TARGET_HEADER: HeaderName = HeaderName::from_static("x-scission-target");
/// Marks a relayed request as a stored one, whose headers a router has already vetted. On the response, it says that
/// the function could not take the request now.
pub const QUEUED_HEADER: HeaderName = HeaderName::from_static("x-scission-queued");
/// Marks a response as an error of the receiving service, rather than the function's answer.
pub const FAULT_HEADER: HeaderName = HeaderName::from_static("x-scission-fault");

/// Cleans a request that a function wrote, so that no service can mistake it for a relayed one.
pub fn strip_relay_headers(headers: &mut HeaderMap) {
    [TOKEN_HEADER, TARGET_HEADER].iter().for_each(|name| drop(headers.remove(name)));
}

/// Whether a header, by its name in lower case, is stored with a message. Credentials are not, since those who may read
/// dead letters would see them; nor are the headers of one connection, or of our own services.
pub fn is_replayed(name: &str) -> bool {
    let is_credential = matches!(name, "authorization" | "proxy-authorization" | "cookie");
    let is_of_connection = matches!(
        name,
        "connection" | "content-length" | "expect" | "keep-alive" | "te" | "trailer" | "transfer-encoding" | "upgrade"
    );
    !(is_credential || is_of_connection || name.starts_with("x-scission-"))
}
