//! Headers, between JavaScript's forms and the host's.

use std::borrow::Cow;

use rquickjs::{Ctx, Error, Exception};
use wasip2::http::types::Fields;

use crate::values::Text;

pub type Entries = Vec<(String, Vec<u8>)>;

/// These belong to the connection, which the host manages.
const OF_CONNECTION: [&str; 8] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "transfer-encoding",
    "upgrade",
    "http2-settings",
];

/// The router's own headers, such as a route's variables, are UTF-8. All others are Latin-1, as in Node.
fn is_utf8(name: &str) -> bool {
    name.get(.."x-fission-".len()).is_some_and(|start| start.eq_ignore_ascii_case("x-fission-"))
}

fn decode<'v>(name: &str, value: &'v [u8]) -> Cow<'v, str> {
    match value.is_ascii() || is_utf8(name) {
        true => String::from_utf8_lossy(value),
        false => value.iter().copied().map(char::from).collect(),
    }
}

/// A value that Latin-1 cannot hold is sent as UTF-8.
fn encode(name: &str, value: String) -> Vec<u8> {
    if value.is_ascii() || is_utf8(name) {
        return value.into_bytes();
    }
    value.chars().map(u8::try_from).collect::<Result<_, _>>().unwrap_or_else(|_| value.into_bytes())
}

/// Decodes a request's head, in which header values are Latin-1.
pub fn as_latin1(head: &[u8]) -> Cow<'_, str> {
    if let Some(ascii) = str::from_utf8(head).ok().filter(|text| text.is_ascii()) {
        return ascii.into();
    }
    let mut items = head.split(|byte| *byte == b'\n');
    let mut texts: Vec<_> = items.by_ref().take(2).map(String::from_utf8_lossy).collect();
    while let Some((name, value)) = items.next().map(String::from_utf8_lossy).zip(items.next()) {
        let value = decode(&name, value);
        texts.extend([name, value]);
    }
    texts.join("\n").into()
}

/// Joins headers into one string, with names and values on alternating lines. One string is cheap to make, and most
/// functions never split it.
pub fn lines(entries: &[(String, Vec<u8>)]) -> String {
    let mut lines = String::with_capacity(entries.iter().map(|(name, value)| name.len() + value.len() + 2).sum());
    entries.iter().for_each(|(name, value)| lines.extend([name, "\n", &decode(name, value), "\n"]));
    lines.pop();
    lines
}

/// Converts alternating names and values to entries, leaving out the connection's headers.
pub fn entries(texts: Vec<Text>) -> Entries {
    let mut texts = texts.into_iter();
    let pairs = std::iter::from_fn(|| {
        let (Text(name), Text(value)) = (texts.next()?, texts.next()?);
        let value = encode(&name, value);
        Some((name, value))
    });
    pairs.filter(|(name, _)| !OF_CONNECTION.iter().any(|own| own.eq_ignore_ascii_case(name))).collect()
}

/// Throws for headers that the host has refused.
pub fn refusal(ctx: &Ctx<'_>, entries: &Entries) -> Error {
    let bad = entries.iter().find(|entry| Fields::from_list(std::slice::from_ref(entry)).is_err());
    Exception::throw_type(ctx, &format!("Invalid character in header {:?}", bad.map_or("", |(name, _)| name)))
}
