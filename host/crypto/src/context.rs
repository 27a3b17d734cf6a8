//! One operation with a key, and its settings.

use std::{ffi::c_int, ptr::null_mut};

use aws_lc_sys::{self as sys, EVP_PKEY_CTX};

use crate::{
    ffi::{Failure, Owned, check},
    hash::Hash,
    key::Key,
};

type Start = unsafe extern "C" fn(*mut EVP_PKEY_CTX) -> c_int;
type Transform = unsafe extern "C" fn(*mut EVP_PKEY_CTX, *mut u8, *mut usize, *const u8, usize) -> c_int;

/// An operation that turns bytes into bytes, as the AWS-LC functions that start and perform it.
#[derive(Clone, Copy)]
pub struct Operation(Start, Transform);

impl Operation {
    pub const SIGN: Self = Self(sys::EVP_PKEY_sign_init, sys::EVP_PKEY_sign);
    pub const RECOVER: Self = Self(sys::EVP_PKEY_verify_recover_init, sys::EVP_PKEY_verify_recover);
    pub const ENCRYPT: Self = Self(sys::EVP_PKEY_encrypt_init, sys::EVP_PKEY_encrypt);
    pub const DECRYPT: Self = Self(sys::EVP_PKEY_decrypt_init, sys::EVP_PKEY_decrypt);
}

pub enum Setting<'a> {
    RsaPadding(c_int),
    SignatureHash(Hash),
    SaltLength(c_int),
    OaepHash(Hash),
    OaepLabel(&'a [u8]),
}

/// No signature, ciphertext or shared secret is longer than the modulus of the largest RSA key.
const MAX_OUTPUT_BYTES: usize = 2048;

pub fn transform(key: &Key, operation: Operation, settings: &[Setting<'_>], input: &[u8]) -> Result<Vec<u8>, Failure> {
    let Operation(start, perform) = operation;
    let context = start_with(key, start, settings)?;
    // SAFETY: each pointer comes with the length of its buffer.
    collect(|output, length| unsafe { perform(context.as_ptr(), output, length, input.as_ptr(), input.len()) })
}

pub fn verify(key: &Key, settings: &[Setting<'_>], digest: &[u8], signature: &[u8]) -> Result<bool, Failure> {
    let context = start_with(key, sys::EVP_PKEY_verify_init, settings)?;
    // SAFETY: each pointer comes with the length of its buffer.
    let status = unsafe {
        sys::EVP_PKEY_verify(context.as_ptr(), signature.as_ptr(), signature.len(), digest.as_ptr(), digest.len())
    };
    Ok(check(status).is_ok())
}

pub fn derive(own: &Key, peer: &Key) -> Result<Vec<u8>, Failure> {
    let context = start_with(own, sys::EVP_PKEY_derive_init, &[])?;
    // SAFETY: both are live, and the context takes its own reference to the key.
    check(unsafe { sys::EVP_PKEY_derive_set_peer(context.as_ptr(), peer.as_ptr()) })?;
    // SAFETY: the pointer comes with the length of its buffer.
    collect(|output, length| unsafe { sys::EVP_PKEY_derive(context.as_ptr(), output, length) })
}

/// `writer` takes a buffer and its length, and sets the length to what it wrote.
fn collect(writer: impl FnOnce(*mut u8, *mut usize) -> c_int) -> Result<Vec<u8>, Failure> {
    let (mut output, mut length) = (vec![0; MAX_OUTPUT_BYTES], MAX_OUTPUT_BYTES);
    check(writer(output.as_mut_ptr(), &mut length))?;
    output.truncate(length);
    Ok(output)
}

fn start_with(key: &Key, start: Start, settings: &[Setting<'_>]) -> Result<Owned<EVP_PKEY_CTX>, Failure> {
    // SAFETY: the new context takes its own reference to the key.
    let owned = unsafe { Owned::new(sys::EVP_PKEY_CTX_new(key.as_ptr(), null_mut())) }?;
    let context = owned.as_ptr();
    // SAFETY: the context is live.
    check(unsafe { start(context) })?;
    for setting in settings {
        // SAFETY: the context is live, and hashes are static. It takes over the label's copy only if it accepts it.
        check(unsafe {
            match *setting {
                Setting::RsaPadding(padding) => sys::EVP_PKEY_CTX_set_rsa_padding(context, padding),
                Setting::SignatureHash(hash) => sys::EVP_PKEY_CTX_set_signature_md(context, hash.as_ptr()),
                Setting::SaltLength(length) => sys::EVP_PKEY_CTX_set_rsa_pss_saltlen(context, length),
                Setting::OaepHash(hash) => sys::EVP_PKEY_CTX_set_rsa_oaep_md(context, hash.as_ptr()),
                Setting::OaepLabel([]) => 1,
                Setting::OaepLabel(label) => {
                    let copy = sys::OPENSSL_memdup(label.as_ptr().cast(), label.len());
                    let is_set = !copy.is_null()
                        && sys::EVP_PKEY_CTX_set0_rsa_oaep_label(context, copy.cast(), label.len()) == 1;
                    if !is_set {
                        sys::OPENSSL_free(copy);
                    }
                    is_set.into()
                }
            }
        })?;
    }
    Ok(owned)
}
