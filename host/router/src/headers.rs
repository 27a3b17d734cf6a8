//! The headers that Fission's router adds. A caller cannot forge those that describe the route.

use std::net::IpAddr;

use http::{HeaderMap, HeaderName, HeaderValue, Uri, header};
use percent_encoding::percent_encode_byte;
use scission_model::{CONFIGURATION_HEADER, Function, REQUEST_ID_HEADER};

pub(crate) const REQUEST_ID: HeaderName = HeaderName::from_static(REQUEST_ID_HEADER);
const FULL_URL: HeaderName = HeaderName::from_static("x-fission-full-url");
const FORWARDED_HOST: HeaderName = HeaderName::from_static("x-forwarded-host");
const FORWARDED_FOR: HeaderName = HeaderName::from_static("x-forwarded-for");
const OURS: &str = "x-fission-";
const MAX_REQUEST_ID_BYTES: usize = 128;
/// So that the map grows once.
const ADDED: usize = 10;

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

/// The caller's own, if it is fit for a log.
pub(crate) fn request_id(headers: &HeaderMap) -> HeaderValue {
    let is_fit = |id: &&HeaderValue| {
        (1..=MAX_REQUEST_ID_BYTES).contains(&id.len()) && id.as_bytes().iter().all(u8::is_ascii_graphic)
    };
    headers.get(REQUEST_ID).filter(is_fit).cloned().unwrap_or_else(|| {
        let mut digits = [0; 32];
        let _ = hex::encode_to_slice(fastrand::u128(..).to_be_bytes(), &mut digits);
        HeaderValue::from_bytes(&digits).unwrap_or(HeaderValue::from_static("-"))
    })
}

/// The address of a connection's other end, ready to be a header.
pub(crate) fn peer(address: IpAddr) -> Option<HeaderValue> {
    address.to_canonical().to_string().try_into().ok()
}

pub(crate) fn describe_request(
    headers: &mut HeaderMap,
    uri: &Uri,
    host: HeaderValue,
    id: HeaderValue,
    peer: Option<&HeaderValue>,
) {
    let forged: Vec<_> = headers.keys().filter(|name| name.as_str().starts_with(OURS)).cloned().collect();
    forged.into_iter().for_each(|name| drop(headers.remove(name)));
    let _ = headers.try_reserve(ADDED);
    headers.insert(REQUEST_ID, id);
    headers.extend(uri.path_and_query().and_then(|url| Some((FULL_URL, url.as_str().try_into().ok()?))));
    // A proxy in front has said where the request was really sent.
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

pub(crate) fn add_variables(headers: &mut HeaderMap, names: &[String], values: &[String]) {
    for (name, value) in names.iter().zip(values) {
        let mut text = Vec::with_capacity(value.len());
        for byte in value.bytes() {
            match byte.is_ascii_control() {
                true => text.extend(percent_encode_byte(byte).bytes()),
                false => text.push(byte),
            }
        }
        if let (Ok(name), Ok(value)) = (HeaderName::try_from(format!("{OURS}params-{name}")), text.try_into()) {
            headers.insert(name, value);
        }
    }
}
