//! The hashes that signatures and paddings can name. Guests do the hashing themselves.

use aws_lc_sys as sys;

use crate::error::{ErrorKind, Result, unknown};

/// One of AWS-LC's static descriptions of a hash.
#[derive(Clone, Copy)]
pub struct Hash(*const sys::EVP_MD);

impl Hash {
    pub fn named(name: &str) -> Result<Self> {
        let describe = match name {
            "md5" => sys::EVP_md5,
            "sha1" => sys::EVP_sha1,
            "sha224" => sys::EVP_sha224,
            "sha256" => sys::EVP_sha256,
            "sha384" => sys::EVP_sha384,
            "sha512" => sys::EVP_sha512,
            "sha512-224" => sys::EVP_sha512_224,
            "sha512-256" => sys::EVP_sha512_256,
            "sha3-224" => sys::EVP_sha3_224,
            "sha3-256" => sys::EVP_sha3_256,
            "sha3-384" => sys::EVP_sha3_384,
            "sha3-512" => sys::EVP_sha3_512,
            _ => return Err(unknown("hash", name, "MD5, SHA-1, SHA-2 or SHA-3")),
        };
        // SAFETY: it takes no arguments, and returns a static.
        Ok(Self(unsafe { describe() }))
    }

    /// Returns the named hash, if it could have made `digest`.
    pub fn of_digest(name: &str, digest: &[u8]) -> Result<Self> {
        let hash = Self::named(name)?;
        // SAFETY: the description is static.
        let length = unsafe { sys::EVP_MD_size(hash.0) };
        if digest.len() != length {
            let message = format!("a {name} digest has {length} bytes, not {}", digest.len());
            return Err(ErrorKind::InvalidInput.because(message));
        }
        Ok(hash)
    }

    pub fn as_ptr(self) -> *const sys::EVP_MD {
        self.0
    }
}
