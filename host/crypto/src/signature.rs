//! Signatures by RSA, ECDSA and Ed25519.

use std::ffi::c_int;

use aws_lc_rs::signature::{ED25519, Ed25519KeyPair, UnparsedPublicKey};
use aws_lc_sys as sys;

use crate::{
    algorithm::Algorithm,
    asn1,
    certificate::Certificate,
    context::{self, Operation, Setting},
    error::{ErrorKind, Result, check_length},
    ffi::check,
    hash::Hash,
    key::Key,
};

/// Ed25519 takes the whole message, and hashes it twice.
const MAX_MESSAGE_BYTES: usize = 32 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scheme {
    RsaPkcs1,
    /// With no length, signing uses the longest salt that fits, and verifying accepts any.
    RsaPss {
        salt_length: Option<u32>,
    },
    /// The signature is an ASN.1 sequence.
    EcdsaDer,
    /// The signature is r and s, each as long as the curve's order.
    EcdsaFixed,
    Ed25519,
}

/// `input` is the message's digest by `hash`. For Ed25519 it is the message, and `hash` is empty.
pub fn sign(key: &Key, scheme: Scheme, hash: &str, input: &[u8]) -> Result<Vec<u8>> {
    let settings = settings(key, scheme, hash, input)?;
    key.require_private("signing")?;
    if scheme == Scheme::Ed25519 {
        let pair = Ed25519KeyPair::from_seed_unchecked(&key.raw_private()?);
        let signature = pair.ok().and_then(|pair| pair.try_sign(input).ok());
        return Ok(signature.ok_or_else(|| ErrorKind::InvalidKey.because("the key cannot sign"))?.as_ref().into());
    }
    let signature = context::transform(key, Operation::SIGN, &settings, input)
        .map_err(|failure| failure.explain(ErrorKind::InvalidInput, "the key cannot sign with this hash and salt"))?;
    match fixed_width(key, scheme) {
        Some(width) => to_fixed(&signature, width).ok_or_else(|| ErrorKind::InvalidKey.because("the key cannot sign")),
        None => Ok(signature),
    }
}

/// Takes either half of a key. A malformed signature is false, and not an error.
pub fn verify(key: &Key, scheme: Scheme, hash: &str, input: &[u8], signature: &[u8]) -> Result<bool> {
    let settings = settings(key, scheme, hash, input)?;
    if signature.len() > key.max_signature_bytes() {
        return Ok(false);
    }
    if scheme == Scheme::Ed25519 {
        return Ok(UnparsedPublicKey::new(&ED25519, key.raw_public()?).verify(input, signature).is_ok());
    }
    Ok(match fixed_width(key, scheme) {
        Some(width) if signature.len() != 2 * width => false,
        Some(width) => {
            let der = asn1::encode_integers(&[&signature[..width], &signature[width..]])?;
            context::verify(key, &settings, input, &der)?
        }
        None => context::verify(key, &settings, input, signature)?,
    })
}

pub fn is_signed_by(certificate: &Certificate, key: &Key) -> bool {
    // SAFETY: both are live.
    check(unsafe { sys::X509_verify(certificate.as_ptr(), key.as_ptr()) }).is_ok()
}

/// Also checks that the key, the hash and the input suit the scheme.
fn settings(key: &Key, scheme: Scheme, hash: &str, input: &[u8]) -> Result<Vec<Setting<'static>>> {
    let rsa = |padding| -> Result<_> {
        key.require("an RSA signature", key.algorithm() == Algorithm::Rsa)?;
        Ok(vec![Setting::RsaPadding(padding), Setting::SignatureHash(Hash::of_digest(hash, input)?)])
    };
    match scheme {
        Scheme::RsaPkcs1 => rsa(sys::RSA_PKCS1_PADDING),
        Scheme::RsaPss { salt_length } => {
            // AWS-LC gives negative lengths meanings of their own.
            let length = salt_length.map_or(sys::RSA_PSS_SALTLEN_AUTO, |bytes| bytes.try_into().unwrap_or(c_int::MAX));
            let mut settings = rsa(sys::RSA_PKCS1_PSS_PADDING)?;
            settings.push(Setting::SaltLength(length));
            Ok(settings)
        }
        Scheme::EcdsaDer | Scheme::EcdsaFixed => {
            key.require("ECDSA", key.algorithm().ec_width().is_some())?;
            Hash::of_digest(hash, input).map(|_| Vec::new())
        }
        Scheme::Ed25519 => {
            key.require("an Ed25519 signature", key.algorithm() == Algorithm::Ed25519)?;
            if !hash.is_empty() {
                return Err(ErrorKind::InvalidInput.because("Ed25519 has its own hash; name none"));
            }
            check_length("the message", input, MAX_MESSAGE_BYTES).map(|()| Vec::new())
        }
    }
}

fn fixed_width(key: &Key, scheme: Scheme) -> Option<usize> {
    key.algorithm().ec_width().filter(|_| scheme == Scheme::EcdsaFixed)
}

fn to_fixed(der: &[u8], width: usize) -> Option<Vec<u8>> {
    let [r, s] = asn1::integers(der)?[..] else { return None };
    Some([asn1::fixed_width(r, width)?, asn1::fixed_width(s, width)?].concat())
}
