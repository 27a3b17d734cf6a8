//! The headers that Fission's router adds. A caller cannot forge those that describe the route.

use std::net::IpAddr;

use http::{HeaderMap, HeaderName, HeaderValue, Uri, header};
use percent_encoding::percent_encode_byte;
use scission_model::{CONFIGURATION_HEADER, Function, REQUEST_ID_HEADER};

pub(crate) const REQUEST_ID: HeaderName = HeaderName::from_static(REQUEST_ID_HEADER);
const FULL_URL: HeaderName = HeaderName::from_static("x-fission-full-url");
const FORWARDED_HOST: HeaderName = HeaderName::from_static("x-forwarded-host");
const FORWARDED_FOR: HeaderName = HeaderName::from_static("x-forwarded-for");
const FISSION_PREFIX: &str = "x-fission-";
const MAX_REQUEST_ID_BYTES: usize = 128;
/// Room for this many headers is reserved in advance, so that the header map grows only once.
const ADDED_HEADERS: usize = 10;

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

/// Removes any `x-fission-` headers that the caller sent, and adds the request id, the URL and the forwarding headers.
pub(crate) fn describe_request(
    headers: &mut HeaderMap,
    uri: &Uri,
    host: HeaderValue,
    id: HeaderValue,
    peer: Option<&HeaderValue>,
) {
    let forged: Vec<_> = headers.keys().filter(|name| name.as_str().starts_with(FISSION_PREFIX)).cloned().collect();
    forged.into_iter().for_each(|name| drop(headers.remove(name)));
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
        headers.append(FORWARDED_FOR, peer.clone());
    }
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
