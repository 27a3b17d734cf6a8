//! Splits a token into its parts, and reads its header. Nothing here shows that the token is genuine.
//!
//! jsonwebtoken's `decode` is not used. It lacks ES512, ignores `crit`, and accepts a list as `iss`.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};

use super::{key::Algorithm, rejection::Rejection};

/// Tokens that list many groups reach about 12 KiB.
const MAX_BYTES: usize = 16 << 10;

pub(super) const MALFORMED: Rejection = Rejection::Invalid("the token is not a signed JWT");

pub(super) struct Token<'a> {
    pub algorithm: Algorithm,
    pub key_id: Option<String>,
    /// The claims, as JSON.
    pub payload: String,
    /// The text that the signature covers.
    pub message: &'a str,
    /// This is still in base64url.
    pub signature: &'a str,
}

/// `jku`, `jwk`, `x5u` and `x5c` are not read, because a caller must not choose the key.
#[derive(Deserialize)]
struct Header {
    alg: String,
    kid: Option<String>,
    crit: Option<IgnoredAny>,
}

impl<'a> Token<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Rejection> {
        if text.len() > MAX_BYTES {
            return Err(Rejection::Invalid("the token is over the limit of 16 KiB"));
        }
        let (message, signature) = text.rsplit_once('.').ok_or(MALFORMED)?;
        let (header, payload) = message.split_once('.').ok_or(MALFORMED)?;
        let header: Header = decode(header).as_deref().and_then(parse_object).ok_or(MALFORMED)?;
        if header.crit.is_some() {
            return Err(Rejection::Invalid("the token has a crit header, and no extension is supported"));
        }
        let algorithm = Algorithm::named(&header.alg).ok_or(Rejection::Invalid(
            "the token's algorithm is not accepted; sign it with an RSA, ECDSA or Ed25519 key",
        ))?;
        Ok(Self { algorithm, key_id: header.kid, payload: decode(payload).ok_or(MALFORMED)?, message, signature })
    }
}

fn decode(part: &str) -> Option<String> {
    String::from_utf8(URL_SAFE_NO_PAD.decode(part).ok()?).ok()
}

/// Fails if one of `T`'s fields is repeated. Without the first check, serde would also fill a struct from a list.
pub(super) fn parse_object<T: DeserializeOwned>(json: &str) -> Option<T> {
    json.trim_start().starts_with('{').then(|| serde_json::from_str(json).ok())?
}
