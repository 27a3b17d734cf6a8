//! Verifies the certificates that a TLS server presents, by OpenSSL's rules, since users' servers were set up to pass
//! those. The web's stricter rules refuse what many databases' manuals have people make: a certificate of version 1, one
//! that is its own authority, or one that has its name only in its subject.

use std::{ffi::CStr, net::IpAddr, ptr, slice};

use aws_lc_sys as sys;

use crate::ffi::{Failure, Owned, check};

/// Anyone can make signatures with these collide.
const WEAK_DIGESTS: [i32; 3] = [sys::NID_md4, sys::NID_md5, sys::NID_sha1];
const MIN_RSA_BITS: i32 = 2048;

/// Why a chain is not trusted.
#[derive(Debug, Clone, PartialEq)]
pub enum ChainFault {
    UnknownIssuer,
    SelfSigned,
    UntrustedRoot,
    Expired,
    NotYetValid,
    Other(String),
}

impl From<Failure> for ChainFault {
    fn from(_: Failure) -> Self {
        Self::Other("it is malformed".into())
    }
}

fn parse(der: &[u8]) -> Result<Owned<sys::X509>, Failure> {
    // SAFETY: the pointer and length are a slice's, and the result is a new certificate.
    unsafe { Owned::new(sys::d2i_X509(ptr::null_mut(), &mut der.as_ptr(), der.len() as _)) }
}

/// A certificate, and those that were sent to vouch for it.
pub struct Chain {
    leaf: Owned<sys::X509>,
    others: Vec<Owned<sys::X509>>,
}

impl Chain {
    pub fn parse(leaf: &[u8], others: &[impl AsRef<[u8]>]) -> Result<Self, ChainFault> {
        Ok(Self { leaf: parse(leaf)?, others: others.iter().map(|der| parse(der.as_ref())).collect::<Result<_, _>>()? })
    }

    /// The first certificate's SubjectPublicKeyInfo, in DER.
    pub fn public_key(&self) -> Vec<u8> {
        // SAFETY: the key belongs to a live certificate, and the first call gives the length that the second writes.
        unsafe {
            let key = sys::X509_get_X509_PUBKEY(self.leaf.as_ptr());
            let mut der = vec![0; sys::i2d_X509_PUBKEY(key, ptr::null_mut()).try_into().unwrap_or(0)];
            if !der.is_empty() {
                sys::i2d_X509_PUBKEY(key, &mut der.as_mut_ptr());
            }
            der
        }
    }

    /// The subjects and issuers, in DER. Only a root with one of these names can vouch for the chain.
    pub fn names(&self) -> Vec<Vec<u8>> {
        let mut names = Vec::new();
        for certificate in self.others.iter().chain([&self.leaf]).map(Owned::as_ptr) {
            // SAFETY: the names and their bytes belong to a live certificate.
            unsafe {
                for name in [sys::X509_get_subject_name(certificate), sys::X509_get_issuer_name(certificate)] {
                    let (mut der, mut length) = (ptr::null(), 0);
                    if sys::X509_NAME_get0_der(name, &mut der, &mut length) == 1 && length > 0 {
                        names.push(slice::from_raw_parts(der, length).into());
                    }
                }
            }
        }
        names
    }

    /// Whether the first certificate is for this host name or address. Its subject counts if it has no other host name.
    pub fn is_for(&self, host: &str) -> bool {
        self.matches(host, 0)
    }

    /// As `is_for`, but the subject never counts.
    pub fn has_alternative_name(&self, host: &str) -> bool {
        self.matches(host, sys::X509_CHECK_FLAG_NEVER_CHECK_SUBJECT)
    }

    fn matches(&self, host: &str, flags: i32) -> bool {
        let (leaf, name) = (self.leaf.as_ptr(), host.strip_suffix('.').unwrap_or(host));
        let address = host.parse().map(|address| match address {
            IpAddr::V4(address) => address.octets().to_vec(),
            IpAddr::V6(address) => address.octets().to_vec(),
        });
        let flags = (flags | sys::X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS) as _;
        // SAFETY: each pointer and length are a slice's. An empty name, which would be read up to a NUL, is left out.
        unsafe {
            match address {
                Ok(octets) => sys::X509_check_ip(leaf, octets.as_ptr(), octets.len(), 0) == 1,
                // A leading dot would match any subdomain.
                Err(_) if name.is_empty() || name.starts_with('.') => false,
                Err(_) => sys::X509_check_host(leaf, name.as_ptr().cast(), name.len(), flags, ptr::null_mut()) == 1,
            }
        }
    }

    /// Checks that the chain may be a server's today, and returns the root that vouches for it.
    pub fn verify<'a>(&self, roots: impl Iterator<Item = &'a [u8]>) -> Result<&'a [u8], ChainFault> {
        let roots: Vec<_> = roots.filter_map(|der| Some((der, parse(der).ok()?))).collect();
        // SAFETY: the store takes its own references. The stack only borrows certificates that outlive it, and the
        // context, which borrows both, is dropped first. The verified chain belongs to the context.
        unsafe {
            let store = Owned::new(sys::X509_STORE_new())?;
            let sent = Owned::new(sys::OPENSSL_sk_new_null())?;
            let context = Owned::new(sys::X509_STORE_CTX_new())?;
            let is_ready = roots.iter().all(|(_, root)| sys::X509_STORE_add_cert(store.as_ptr(), root.as_ptr()) == 1)
                && self.others.iter().all(|other| sys::OPENSSL_sk_push(sent.as_ptr(), other.as_ptr().cast()) != 0)
                && sys::X509_STORE_CTX_init(context.as_ptr(), store.as_ptr(), self.leaf.as_ptr(), sent.as_ptr().cast())
                    == 1
                && sys::X509_STORE_CTX_set_purpose(context.as_ptr(), sys::X509_PURPOSE_SSL_SERVER) == 1;
            check(is_ready.into())?;
            sys::X509_STORE_CTX_set_flags(context.as_ptr(), sys::X509_V_FLAG_PARTIAL_CHAIN as _);
            if check(sys::X509_verify_cert(context.as_ptr())).is_err() {
                return Err(fault_of(sys::X509_STORE_CTX_get_error(context.as_ptr())));
            }
            let path = sys::X509_STORE_CTX_get0_chain(context.as_ptr()).cast();
            let path: Vec<_> =
                (0..sys::OPENSSL_sk_num(path)).map(|at| sys::OPENSSL_sk_value(path, at).cast()).collect();
            for (at, certificate) in path.iter().enumerate() {
                let root = roots.iter().find(|(_, root)| sys::X509_cmp(root.as_ptr(), *certificate) == 0);
                let root = root.filter(|_| at + 1 == path.len());
                check_strength(*certificate, root.is_some())?;
                if let Some((der, _)) = root {
                    return Ok(der);
                }
            }
            Err(ChainFault::UnknownIssuer)
        }
    }
}

/// Nothing rests on a root's own signature.
///
/// # Safety
/// The certificate is live.
unsafe fn check_strength(certificate: *mut sys::X509, is_root: bool) -> Result<(), ChainFault> {
    let mut digest = sys::NID_undef;
    // SAFETY: the key belongs to the certificate.
    let is_key_weak = unsafe {
        sys::OBJ_find_sigid_algs(sys::X509_get_signature_nid(certificate), &mut digest, ptr::null_mut());
        let key = sys::X509_get0_pubkey(certificate);
        key.is_null() || (sys::EVP_PKEY_id(key) == sys::EVP_PKEY_RSA && sys::EVP_PKEY_bits(key) < MIN_RSA_BITS)
    };
    if is_key_weak {
        return Err(ChainFault::Other(format!("an RSA key in its chain is shorter than {MIN_RSA_BITS} bits")));
    }
    if !is_root && WEAK_DIGESTS.contains(&digest) {
        return Err(ChainFault::Other("a signature in its chain uses SHA-1 or MD5".into()));
    }
    Ok(())
}

fn fault_of(code: i32) -> ChainFault {
    match code {
        sys::X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT
        | sys::X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY
        | sys::X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE => ChainFault::UnknownIssuer,
        sys::X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT => ChainFault::SelfSigned,
        sys::X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN => ChainFault::UntrustedRoot,
        sys::X509_V_ERR_CERT_HAS_EXPIRED => ChainFault::Expired,
        sys::X509_V_ERR_CERT_NOT_YET_VALID => ChainFault::NotYetValid,
        _ => {
            // SAFETY: every code has a static C string.
            let text = unsafe { CStr::from_ptr(sys::X509_verify_cert_error_string(code.into())) };
            ChainFault::Other(text.to_string_lossy().into())
        }
    }
}
