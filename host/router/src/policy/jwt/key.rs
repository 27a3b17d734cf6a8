//! An issuer's public keys, read from a JWK set. A key verifies only the algorithms of its own type and curve.

use aws_lc_rs::signature::{ECDSA_P521_SHA512_FIXED, UnparsedPublicKey};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use jsonwebtoken::{Algorithm as Common, AlgorithmFamily, DecodingKey};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

/// AWS-LC verifies no others.
const RSA_BYTES: std::ops::RangeInclusive<usize> = 2048 / 8..=8192 / 8;
const ED25519_BYTES: usize = 32;
const UNCOMPRESSED_POINT: u8 = 4;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Algorithm {
    Common(Common),
    /// jsonwebtoken lacks this one.
    Es512,
}

impl Algorithm {
    /// Knows neither `none` nor HMAC, whose secret could be a public key.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "ES512" => Some(Self::Es512),
            "Ed25519" => Some(Self::Common(Common::EdDSA)),
            _ => name.parse().ok().filter(|common: &Common| common.family() != AlgorithmFamily::Hmac).map(Self::Common),
        }
    }
}

pub(super) struct Key {
    id: Option<String>,
    algorithms: Vec<Algorithm>,
    public: DecodingKey,
}

#[derive(Deserialize)]
struct Jwk {
    kty: String,
    kid: Option<String>,
    alg: Option<String>,
    #[serde(rename = "use")]
    purpose: Option<String>,
    key_ops: Option<Vec<String>>,
    crv: Option<String>,
    n: Option<String>,
    e: Option<String>,
    x: Option<String>,
    y: Option<String>,
    /// The private part. Once that is published, anyone can sign.
    d: Option<IgnoredAny>,
}

impl Key {
    /// Returns nothing for a key that cannot, or may not, verify tokens.
    pub fn from_jwk(jwk: &Value) -> Option<Self> {
        let jwk = Jwk::deserialize(jwk).ok().filter(Jwk::is_for_verifying)?;
        let (mut algorithms, public) = match (jwk.kty.as_str(), jwk.crv.as_deref()) {
            ("RSA", _) => {
                let modulus = integer(&jwk.n).filter(|modulus| RSA_BYTES.contains(&modulus.len()))?;
                let all = AlgorithmFamily::Rsa.algorithms().iter().copied().map(Algorithm::Common);
                (all.collect(), DecodingKey::from_rsa_raw_components(&modulus, &integer(&jwk.e)?))
            }
            ("EC", Some("P-256")) => (vec![Algorithm::Common(Common::ES256)], jwk.point(32)?),
            ("EC", Some("P-384")) => (vec![Algorithm::Common(Common::ES384)], jwk.point(48)?),
            ("EC", Some("P-521")) => (vec![Algorithm::Es512], jwk.point(66)?),
            ("OKP", Some("Ed25519")) => {
                let point = bytes(&jwk.x).filter(|point| point.len() == ED25519_BYTES)?;
                (vec![Algorithm::Common(Common::EdDSA)], DecodingKey::from_ed_der(&point))
            }
            _ => return None,
        };
        if let Some(only) = &jwk.alg {
            algorithms.retain(|algorithm| Some(*algorithm) == Algorithm::named(only));
        }
        (!algorithms.is_empty()).then_some(Self { id: jwk.kid, algorithms, public })
    }

    pub fn has_id(&self, id: Option<&str>) -> bool {
        id.is_some() && self.id.as_deref() == id
    }

    /// Whether this key could have signed a token with this header. Either of them may lack an id.
    pub fn fits(&self, algorithm: Algorithm, id: Option<&str>) -> bool {
        self.algorithms.contains(&algorithm) && (id.is_none() || self.id.is_none() || self.has_id(id))
    }

    pub fn verifies(&self, algorithm: Algorithm, message: &[u8], signature: &str) -> bool {
        match algorithm {
            Algorithm::Common(common) => {
                jsonwebtoken::crypto::verify(signature, message, &self.public, common).unwrap_or(false)
            }
            Algorithm::Es512 => match (self.public.try_get_as_bytes(), URL_SAFE_NO_PAD.decode(signature)) {
                (Ok(point), Ok(signature)) => {
                    UnparsedPublicKey::new(&ECDSA_P521_SHA512_FIXED, point).verify(message, &signature).is_ok()
                }
                _ => false,
            },
        }
    }
}

impl Jwk {
    fn is_for_verifying(&self) -> bool {
        self.d.is_none()
            && self.purpose.as_deref().is_none_or(|purpose| purpose == "sig")
            && self.key_ops.as_ref().is_none_or(|operations| operations.iter().any(|operation| operation == "verify"))
    }

    fn point(&self, coordinate_bytes: usize) -> Option<DecodingKey> {
        let mut point = vec![UNCOMPRESSED_POINT];
        for coordinate in [integer(&self.x)?, integer(&self.y)?] {
            point.resize(point.len() + coordinate_bytes.checked_sub(coordinate.len())?, 0);
            point.extend(coordinate);
        }
        // Despite its name, this takes the bare point.
        Some(DecodingKey::from_ec_der(&point))
    }
}

/// Some issuers pad their keys, or use the standard alphabet.
fn bytes(field: &Option<String>) -> Option<Vec<u8>> {
    URL_SAFE_NO_PAD.decode(field.as_ref()?.trim_end_matches('=').replace('+', "-").replace('/', "_")).ok()
}

/// Some issuers add a leading zero, as Java's `BigInteger` does, and others drop those that belong.
fn integer(field: &Option<String>) -> Option<Vec<u8>> {
    Some(bytes(field)?.into_iter().skip_while(|byte| *byte == 0).collect())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn algorithms(mut jwk: Value, more: Value) -> Vec<&'static str> {
        jwk.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        let key = Key::from_jwk(&jwk);
        let fits = |name: &&str| key.as_ref().zip(Algorithm::named(name)).is_some_and(|(key, it)| key.fits(it, None));
        ["none", "HS256", "RS256", "PS512", "ES256", "ES384", "ES512", "EdDSA"].into_iter().filter(fits).collect()
    }

    fn filled(length: usize) -> String {
        URL_SAFE_NO_PAD.encode(vec![0xff; length])
    }

    #[test]
    fn a_key_decides_its_algorithms() {
        let rsa = || json!({ "kty": "RSA", "n": filled(256), "e": "AQAB" });
        assert_eq!(algorithms(rsa(), json!({})), ["RS256", "PS512"]);
        assert_eq!(algorithms(rsa(), json!({ "alg": "PS512", "use": "sig", "key_ops": ["verify"] })), ["PS512"]);
        for spoiler in [
            json!({ "alg": "HS256" }),
            json!({ "alg": "ES256" }),
            json!({ "alg": "RSA-OAEP" }),
            json!({ "use": "enc" }),
            json!({ "key_ops": ["encrypt"] }),
            json!({ "d": "AQAB" }),
            json!({ "n": filled(128) }),
            json!({ "n": 1 }),
            json!({ "kty": "oct", "k": "AQAB" }),
        ] {
            assert!(algorithms(rsa(), spoiler.clone()).is_empty(), "{spoiler}");
        }
        let curve = || json!({ "kty": "EC", "x": filled(48), "y": filled(47) });
        assert_eq!(algorithms(curve(), json!({ "crv": "P-384" })), ["ES384"]);
        assert!(algorithms(curve(), json!({ "crv": "P-256" })).is_empty());
        assert!(algorithms(curve(), json!({ "kty": "OKP", "crv": "X25519", "x": filled(32) })).is_empty());
    }
}
