//! Which version of MCP a request speaks, and whether its headers agree with its body.

use axum::http::HeaderMap;
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;

use super::jsonrpc::{Code, RpcError, RpcRequest};

/// In these versions there is no handshake, and each request names its version in `_meta`.
pub(super) const STATELESS_VERSIONS: [&str; 1] = ["2026-07-28"];
/// In these versions a client begins with `initialize`. The newest is first.
const HANDSHAKE_VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
/// The last version whose clients send no version header, and the only one that has batches.
const HEADERLESS_VERSION: &str = "2025-03-26";
const FIRST_WITH_AUDIO: &str = "2025-03-26";

const VERSION_HEADER: &str = "MCP-Protocol-Version";
const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";

/// A version that this server speaks.
#[derive(Debug, Clone, Copy)]
pub(super) struct Version(pub &'static str);

impl Version {
    pub fn of(request: &RpcRequest<'_>, headers: &HeaderMap) -> Result<Self, RpcError> {
        if request.params["_meta"].get(VERSION_KEY).is_none() {
            if request.method == "initialize" {
                return Self::negotiate(request);
            }
            let version = Self::in_header(headers)?;
            if !version.is_stateless() {
                return Ok(version);
            }
        }
        let meta = &request.params["_meta"];
        let Some(claimed) = meta[VERSION_KEY].as_str().filter(|_| meta[CAPABILITIES_KEY].is_object()) else {
            let message = format_args!("params._meta needs {VERSION_KEY}, a string, and {CAPABILITIES_KEY}, an object");
            return Err(RpcError::malformed(Code::InvalidParams, message));
        };
        require_header(headers, VERSION_HEADER, claimed)?;
        let version = Self::among(&STATELESS_VERSIONS, claimed)?;
        require_header(headers, "Mcp-Method", &request.method)?;
        if let ("tools/call", Some(tool)) = (&*request.method, request.params["name"].as_str()) {
            require_header(headers, "Mcp-Name", tool)?;
        }
        Ok(version)
    }

    pub fn in_header(headers: &HeaderMap) -> Result<Self, RpcError> {
        let named = headers.get(VERSION_HEADER).map(|value| String::from_utf8_lossy(value.as_bytes()));
        let all = [&STATELESS_VERSIONS[..], &HANDSHAKE_VERSIONS].concat();
        Self::among(&all, named.as_deref().unwrap_or(HEADERLESS_VERSION))
    }

    /// A client that asks for an unknown version is offered the newest, and decides whether to go on.
    fn negotiate(initialize: &RpcRequest<'_>) -> Result<Self, RpcError> {
        let wanted = initialize.params["protocolVersion"].as_str();
        let wanted =
            wanted.ok_or_else(|| RpcError::failed(Code::InvalidParams, "initialize needs `protocolVersion`"))?;
        Ok(Self::among(&HANDSHAKE_VERSIONS, wanted).unwrap_or(Self(HANDSHAKE_VERSIONS[0])))
    }

    fn among(supported: &[&'static str], requested: &str) -> Result<Self, RpcError> {
        supported.iter().copied().find(|version| *version == requested).map(Self).ok_or_else(|| {
            let message = format!("protocol version {requested:?} is not supported; use {}", supported.join(", "));
            let data = json!({ "supported": supported, "requested": requested });
            RpcError { data: Some(data), ..RpcError::malformed(Code::UnsupportedVersion, message) }
        })
    }

    pub fn is_stateless(self) -> bool {
        STATELESS_VERSIONS.contains(&self.0)
    }

    pub fn has_batches(self) -> bool {
        self.0 == HEADERLESS_VERSION
    }

    pub fn has_audio(self) -> bool {
        self.0 >= FIRST_WITH_AUDIO
    }
}

/// A gateway may judge a request by its headers, so each must appear once, and say what the body says.
fn require_header(headers: &HeaderMap, name: &str, expected: &str) -> Result<(), RpcError> {
    // Only a name may be given in Base64.
    let encoded = (name == "Mcp-Name").then(|| format!("=?base64?{}?=", BASE64_STANDARD.encode(expected)));
    match Vec::from_iter(headers.get_all(name))[..] {
        [only] if only == expected || encoded.is_some_and(|encoded| *only == encoded) => Ok(()),
        _ => Err(RpcError::malformed(
            Code::HeaderMismatch,
            format_args!("send one {name} header, with the body's value, {expected:?}"),
        )),
    }
}
