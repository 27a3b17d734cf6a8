//! Headers, between JavaScript's forms and the host's.

use rquickjs::{Ctx, Error, Exception};
use wasip2::http::types::Fields;

use crate::values::Text;

pub type Entries = Vec<(String, Vec<u8>)>;

/// These belong to the connection, which the host manages.
const OF_CONNECTION: [&str; 9] = [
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

/// Joins headers into one string, with names and values on alternating lines. One string is cheap to make, and most
/// functions never split it.
pub fn lines(entries: &[(String, Vec<u8>)]) -> String {
    let mut lines = String::with_capacity(entries.iter().map(|(name, value)| name.len() + value.len() + 2).sum());
    entries.iter().for_each(|(name, value)| lines.extend([name, "\n", &String::from_utf8_lossy(value), "\n"]));
    lines.pop();
    lines
}

/// Converts alternating names and values to entries, leaving out the connection's headers.
pub fn entries(texts: Vec<Text>) -> Entries {
    let mut texts = texts.into_iter();
    let pairs = std::iter::from_fn(|| Some((texts.next()?.0, texts.next()?.0.into_bytes())));
    pairs.filter(|(name, _)| !OF_CONNECTION.iter().any(|own| own.eq_ignore_ascii_case(name))).collect()
}

/// Throws for headers that the host has refused.
pub fn refusal(ctx: &Ctx<'_>, entries: &Entries) -> Error {
    let bad = entries.iter().find(|entry| Fields::from_list(std::slice::from_ref(entry)).is_err());
    Exception::throw_type(ctx, &format!("Invalid character in header {:?}", bad.map_or("", |(name, _)| name)))
}
