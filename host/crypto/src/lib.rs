//! Public keys, certificates and ciphers, for guests.
//!
//! Every input may be hostile, and has a limit that bounds the work done on it. The cryptography is AWS-LC's. Its safe
//! API has a fixed list of algorithms and key sizes, and no certificates, so most of this crate calls the C API.

#![allow(unsafe_code, reason = "AWS-LC's C API; `ffi` owns the pointers")]

mod agreement;
mod algorithm;
mod asn1;
mod certificate;
mod chain;
mod cipher;
mod context;
mod error;
mod extensions;
mod ffi;
mod hash;
mod key;
mod key_wrap;
mod pem;
mod rsa;
mod signature;
#[cfg(test)]
mod tests;

pub use agreement::agree;
pub use algorithm::Algorithm;
pub use certificate::{Certificate, CertificateFields, DistinguishedName};
pub use chain::{Chain, ChainFault};
pub use cipher::{Cipher, Direction};
pub use error::{Error, ErrorKind, Result};
pub use extensions::GeneralName;
pub use key::{Container, Half, Key, Parts, Protection, export, from_parts, generate, import, to_parts};
pub use key_wrap::{unwrap_key, wrap_key};
pub use rsa::{RsaOperation, RsaPadding, rsa};
pub use signature::{Scheme, is_signed_by, sign, verify};
