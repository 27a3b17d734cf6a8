//! Makes new keys. Their randomness is the host's own, which no snapshot holds.

use std::{ffi::c_int, ptr::null_mut};

use aws_lc_sys as sys;

use super::parsed::{Half, Key, MIN_RSA_BITS};
use crate::{
    algorithm::Algorithm,
    error::{
        ErrorKind::{InvalidInput, Unsupported},
        Result,
    },
    ffi::{Owned, check},
};

/// A key of this size takes tens of seconds.
const MAX_RSA_BITS: u32 = 8192;
/// AWS-LC would round other sizes down.
const RSA_BITS_STEP: u32 = 128;

/// Only RSA reads the other arguments. It calls `proceed` every few milliseconds, and gives up if that returns false.
pub fn generate(algorithm: Algorithm, bits: u32, exponent: u32, proceed: &mut dyn FnMut() -> bool) -> Result<Key> {
    if algorithm == Algorithm::Rsa {
        return generate_rsa(bits, exponent, proceed);
    }
    let is_ec = algorithm.ec_width().is_some();
    // SAFETY: the context is live throughout, and on success `key` is a new key.
    let key = unsafe {
        let kind = if is_ec { sys::EVP_PKEY_EC } else { algorithm.nid() };
        let (context, mut key) = (Owned::new(sys::EVP_PKEY_CTX_new_id(kind, null_mut()))?, null_mut());
        check(sys::EVP_PKEY_keygen_init(context.as_ptr()))?;
        if is_ec {
            check(sys::EVP_PKEY_CTX_set_ec_paramgen_curve_nid(context.as_ptr(), algorithm.nid()))?;
        }
        check(sys::EVP_PKEY_keygen(context.as_ptr(), &mut key))?;
        Owned::new(key)?
    };
    Key::new(key, Half::Private)
}

fn generate_rsa(bits: u32, exponent: u32, mut proceed: &mut dyn FnMut() -> bool) -> Result<Key> {
    unsafe extern "C" fn on_progress(_event: c_int, _count: c_int, callback: *mut sys::BN_GENCB) -> c_int {
        // SAFETY: the argument is `proceed`, which outlives the generation and is not otherwise used during it.
        unsafe { (*sys::BN_GENCB_get_arg(callback).cast::<&mut dyn FnMut() -> bool>())().into() }
    }

    if !(MIN_RSA_BITS..=MAX_RSA_BITS).contains(&bits) {
        let message = format!("a new RSA key must have {MIN_RSA_BITS} to {MAX_RSA_BITS} bits, not {bits}");
        return Err(InvalidInput.because(message));
    }
    if !bits.is_multiple_of(RSA_BITS_STEP) {
        let message = format!("a new RSA key must have a multiple of {RSA_BITS_STEP} bits, such as 2048, not {bits}");
        return Err(Unsupported.because(message));
    }
    if exponent < 3 || exponent.is_multiple_of(2) {
        return Err(InvalidInput.because("an RSA exponent must be odd and at least 3; 65537 is usual"));
    }
    // SAFETY: the three objects are new, and live throughout.
    let rsa = unsafe {
        let (rsa, callback) = (Owned::new(sys::RSA_new())?, Owned::new(sys::BN_GENCB_new())?);
        let number = Owned::new(sys::BN_new())?;
        check(sys::BN_set_u64(number.as_ptr(), exponent.into()))?;
        sys::BN_GENCB_set(callback.as_ptr(), Some(on_progress), (&raw mut proceed).cast());
        check(sys::RSA_generate_key_ex(rsa.as_ptr(), bits as c_int, number.as_ptr(), callback.as_ptr()))?;
        rsa
    };
    Key::from_rsa(&rsa, Half::Private)
}
