//! The kinds of key, with their names and identifiers.

use std::{ffi::c_int, fmt, str::FromStr};

use aws_lc_sys as sys;
use x509_cert::der::asn1::ObjectIdentifier;

use crate::error::{Error, Result, unknown};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Algorithm {
    Rsa,
    P256,
    P384,
    P521,
    Secp256k1,
    Ed25519,
    X25519,
}

const KNOWN: &str = "RSA, P-256, P-384, P-521, secp256k1, Ed25519 or X25519";

/// The identifier of every key on a curve of SEC 2. The curve's own is its parameter.
pub(crate) const EC_KEY: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.2.1");

impl Algorithm {
    pub const ALL: [Self; 7] =
        [Self::Rsa, Self::P256, Self::P384, Self::P521, Self::Secp256k1, Self::Ed25519, Self::X25519];

    pub fn name(self) -> &'static str {
        match self {
            Self::Rsa => "RSA",
            Self::P256 => "P-256",
            Self::P384 => "P-384",
            Self::P521 => "P-521",
            Self::Secp256k1 => "secp256k1",
            Self::Ed25519 => "Ed25519",
            Self::X25519 => "X25519",
        }
    }

    /// AWS-LC's number for the kind of key, or for its curve.
    pub(crate) fn nid(self) -> c_int {
        match self {
            Self::Rsa => sys::EVP_PKEY_RSA,
            Self::P256 => sys::NID_X9_62_prime256v1,
            Self::P384 => sys::NID_secp384r1,
            Self::P521 => sys::NID_secp521r1,
            Self::Secp256k1 => sys::NID_secp256k1,
            Self::Ed25519 => sys::EVP_PKEY_ED25519,
            Self::X25519 => sys::EVP_PKEY_X25519,
        }
    }

    pub(crate) fn oid(self) -> ObjectIdentifier {
        ObjectIdentifier::new_unwrap(match self {
            Self::Rsa => "1.2.840.113549.1.1.1",
            Self::P256 => "1.2.840.10045.3.1.7",
            Self::P384 => "1.3.132.0.34",
            Self::P521 => "1.3.132.0.35",
            Self::Secp256k1 => "1.3.132.0.10",
            Self::Ed25519 => "1.3.101.112",
            Self::X25519 => "1.3.101.110",
        })
    }

    /// For a curve of SEC 2, the bytes in a coordinate or a private key.
    pub(crate) fn ec_width(self) -> Option<usize> {
        match self {
            Self::P256 | Self::Secp256k1 => Some(32),
            Self::P384 => Some(48),
            Self::P521 => Some(66),
            Self::Rsa | Self::Ed25519 | Self::X25519 => None,
        }
    }

    pub(crate) fn from_nid(nid: c_int) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|algorithm| algorithm.nid() == nid);
        found.ok_or_else(|| unknown("kind of key", &crate::ffi::short_name(nid).unwrap_or_default(), KNOWN))
    }

    pub(crate) fn from_oid(oid: ObjectIdentifier) -> Result<Self> {
        Self::ALL.into_iter().find(|algorithm| algorithm.oid() == oid).ok_or_else(|| {
            let dotted = oid.to_string();
            let name = match &*dotted {
                "1.2.840.113549.1.1.10" => "RSA-PSS",
                "1.2.840.10040.4.1" => "DSA",
                "1.2.840.113549.1.3.1" => "DH",
                "1.3.101.111" => "X448",
                "1.3.101.113" => "Ed448",
                other => other,
            };
            unknown("kind of key", name, KNOWN)
        })
    }
}

impl FromStr for Algorithm {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|algorithm| algorithm.name() == name);
        found.ok_or_else(|| unknown("kind of key", name, KNOWN))
    }
}

impl fmt::Display for Algorithm {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
