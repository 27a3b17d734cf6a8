//! A key that has been checked, and is of a supported kind and size.

use std::{ffi::c_int, ptr::null_mut};

use aws_lc_sys::{self as sys, EVP_PKEY};
use x509_cert::der::asn1::ObjectIdentifier;

use crate::{
    algorithm::{Algorithm, EC_KEY},
    asn1,
    error::{
        Error,
        ErrorKind::{InvalidKey, Unsupported},
        Result, check_length,
    },
    ffi::{Failure, Owned, check, marshal},
};

/// The largest RSA key that AWS-LC reads, of 16,384 bits, takes about 9 KiB.
pub const MAX_DER_BYTES: usize = 12 << 10;
pub const MIN_RSA_BITS: u32 = 512;
/// An uncompressed point of P-521.
const MAX_POINT_BYTES: usize = 133;

/// A structure that holds a key in DER.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Container {
    Pkcs8,
    Spki,
    Pkcs1,
    Sec1,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Half {
    Private,
    Public,
}

pub struct Key {
    inner: Owned<EVP_PKEY>,
    algorithm: Algorithm,
    half: Half,
}

pub fn unreadable(failure: Failure) -> Error {
    failure.explain(InvalidKey, "the key cannot be read")
}

impl Key {
    /// Reads unencrypted PKCS#8, or a SubjectPublicKeyInfo.
    pub fn from_der(half: Half, der: &[u8]) -> Result<Self> {
        check_length("the key", der, MAX_DER_BYTES)?;
        let (position, container) = if half == Half::Private { (1, "PKCS#8") } else { (0, "SPKI") };
        // Checked first, because AWS-LC would spend long on reading some of the kinds that we refuse.
        let oid = named_algorithm(der, position);
        let oid = oid.ok_or_else(|| InvalidKey.because(format!("the key is not {container} in DER")))?;
        if oid != EC_KEY {
            Algorithm::from_oid(oid)?;
        }
        let parser = if half == Half::Private { sys::EVP_parse_private_key } else { sys::EVP_parse_public_key };
        // SAFETY: both parsers return a new key, or null.
        Self::new(unsafe { Owned::parse(der, |input| parser(input)) }.map_err(unreadable)?, half)
    }

    pub(crate) fn new(inner: Owned<EVP_PKEY>, half: Half) -> Result<Self> {
        let pointer = inner.as_ptr();
        // SAFETY: the key is live, and is asked only for the kind that it holds. A complete EC key has a group.
        let (nid, lacks_primes) = unsafe {
            match sys::EVP_PKEY_id(pointer) {
                sys::EVP_PKEY_EC => {
                    (sys::EC_GROUP_get_curve_name(sys::EC_KEY_get0_group(sys::EVP_PKEY_get0_EC_KEY(pointer))), false)
                }
                sys::EVP_PKEY_RSA => (sys::EVP_PKEY_RSA, sys::RSA_get0_p(sys::EVP_PKEY_get0_RSA(pointer)).is_null()),
                other => (other, false),
            }
        };
        let key = Self { inner, algorithm: Algorithm::from_nid(nid)?, half };
        if half == Half::Private && lacks_primes {
            return Err(Unsupported.because("the RSA key lacks its primes; export it with all its numbers"));
        }
        if key.rsa_bits().is_some_and(|bits| bits < MIN_RSA_BITS) {
            return Err(Unsupported.because(format!("an RSA key must have at least {MIN_RSA_BITS} bits")));
        }
        if let Some(width) = key.algorithm.ec_width()
            && key.raw_public()?.len() != 1 + 2 * width
        {
            return Err(InvalidKey.because("the public key is the point at infinity"));
        }
        Ok(key)
    }

    pub(crate) fn from_rsa(rsa: &Owned<sys::RSA>, half: Half) -> Result<Self> {
        // SAFETY: the new key takes its own reference to the live one.
        Self::holding(half, |key| unsafe { sys::EVP_PKEY_set1_RSA(key, rsa.as_ptr()) })
    }

    pub(crate) fn from_ec(ec: &Owned<sys::EC_KEY>) -> Result<Self> {
        // SAFETY: the new key takes its own reference to the live one.
        Self::holding(Half::Private, |key| unsafe { sys::EVP_PKEY_set1_EC_KEY(key, ec.as_ptr()) })
    }

    fn holding(half: Half, fill: impl FnOnce(*mut EVP_PKEY) -> c_int) -> Result<Self> {
        // SAFETY: it returns a new key, or null.
        let inner = unsafe { Owned::new(sys::EVP_PKEY_new()) }?;
        check(fill(inner.as_ptr()))?;
        Self::new(inner, half)
    }

    pub fn algorithm(&self) -> Algorithm {
        self.algorithm
    }

    pub fn half(&self) -> Half {
        self.half
    }

    pub fn rsa_bits(&self) -> Option<u32> {
        // SAFETY: the key is live.
        (self.algorithm == Algorithm::Rsa).then(|| unsafe { sys::EVP_PKEY_bits(self.as_ptr()) } as u32)
    }

    /// Writes what `from_der` reads. Every key has a public half.
    pub fn to_der(&self, half: Half) -> Result<Vec<u8>> {
        if half == Half::Private {
            self.require_private("PKCS#8")?;
        }
        let writer = if half == Half::Private { sys::EVP_marshal_private_key } else { sys::EVP_marshal_public_key };
        // SAFETY: the buffer and the key are live.
        Ok(marshal(|output| unsafe { writer(output, self.as_ptr()) })?)
    }

    /// The content of a SubjectPublicKeyInfo: PKCS#1, an uncompressed point, or the 32 bytes of Curve25519.
    pub(crate) fn raw_public(&self) -> Result<Vec<u8>> {
        if self.algorithm.ec_width().is_none() {
            let der = self.to_der(Half::Public)?;
            // A bit string's first byte counts its unused bits.
            let bits = asn1::elements(&der).and_then(|elements| elements.get(1)?.value().get(1..));
            return bits.map(Vec::from).ok_or_else(incomplete);
        }
        let mut point = vec![0; MAX_POINT_BYTES];
        // SAFETY: this is an EC key, which has a group and a point once it is read. The buffer comes with its length.
        let length = unsafe {
            let ec = sys::EVP_PKEY_get0_EC_KEY(self.as_ptr());
            let (group, public) = (sys::EC_KEY_get0_group(ec), sys::EC_KEY_get0_public_key(ec));
            let form = sys::point_conversion_form_t::POINT_CONVERSION_UNCOMPRESSED;
            sys::EC_POINT_point2oct(group, public, form, point.as_mut_ptr(), point.len(), null_mut())
        };
        point.truncate(length);
        Ok(point)
    }

    /// The secret in PKCS#8: PKCS#1, a curve's scalar, or the 32 bytes of Curve25519.
    pub(crate) fn raw_private(&self) -> Result<Vec<u8>> {
        let der = self.to_der(Half::Private)?;
        let content = asn1::elements(&der).and_then(|elements| Some(elements.get(2)?.value()));
        let secret = content.and_then(|content| match self.algorithm {
            Algorithm::Rsa => Some(content),
            // An octet string, after its tag and its length.
            Algorithm::Ed25519 | Algorithm::X25519 => content.get(2..),
            _ => Some(asn1::elements(content)?.get(1)?.value()),
        });
        secret.map(Vec::from).ok_or_else(incomplete)
    }

    pub(crate) fn max_signature_bytes(&self) -> usize {
        // SAFETY: the key is live.
        unsafe { sys::EVP_PKEY_size(self.as_ptr()) as usize }
    }

    pub(crate) fn require(&self, purpose: &str, is_suitable: bool) -> Result<()> {
        match is_suitable {
            true => Ok(()),
            false => Err(InvalidKey.because(format!("{} keys cannot be used for {purpose}", self.algorithm))),
        }
    }

    pub(crate) fn require_private(&self, purpose: &str) -> Result<()> {
        match self.half {
            Half::Private => Ok(()),
            Half::Public => Err(InvalidKey.because(format!("{purpose} needs a private key, and this one is public"))),
        }
    }

    pub(crate) fn as_ptr(&self) -> *mut EVP_PKEY {
        self.inner.as_ptr()
    }
}

pub fn incomplete() -> Error {
    InvalidKey.because("the key is incomplete")
}

/// Reads the AlgorithmIdentifier at a position of a sequence. For a named curve, it returns the curve's identifier.
fn named_algorithm(der: &[u8], position: usize) -> Option<ObjectIdentifier> {
    let identifier = asn1::children(asn1::elements(der)?.get(position)?)?;
    let oid = identifier.first()?.decode_as().ok()?;
    let curve = identifier.get(1).filter(|_| oid == EC_KEY).and_then(|parameter| parameter.decode_as().ok());
    Some(curve.unwrap_or(oid))
}
