//! AES key wrap, as in RFC 3394.

use std::{mem::MaybeUninit, ptr::null};

use aws_lc_sys as sys;

use crate::error::{
    ErrorKind::{DecryptionFailed, InvalidInput, InvalidKey},
    Result, check_length,
};

/// About a millisecond of work.
const MAX_KEY_BYTES: usize = 64 << 10;
/// The unit of wrapping. The IV is one unit, and wrapping adds one.
const UNIT_BYTES: usize = 8;

pub fn wrap_key(key: &[u8], iv: Option<&[u8]>, input: &[u8]) -> Result<Vec<u8>> {
    check_arguments(key, iv)?;
    check_length("the key to wrap", input, MAX_KEY_BYTES)?;
    if input.len() < 2 * UNIT_BYTES || !input.len().is_multiple_of(UNIT_BYTES) {
        return Err(InvalidInput.because("the key to wrap must have a multiple of 8 bytes, and at least 16"));
    }
    let (mut schedule, mut output) = (MaybeUninit::uninit(), vec![0; input.len() + UNIT_BYTES]);
    let iv = iv.map_or(null(), <[u8]>::as_ptr);
    // SAFETY: the lengths are checked, so the schedule is set before it is read, and the output has room.
    let written = unsafe {
        sys::AES_set_encrypt_key(key.as_ptr(), key.len() as u32 * 8, schedule.as_mut_ptr());
        sys::AES_wrap_key(schedule.as_ptr(), iv, output.as_mut_ptr(), input.as_ptr(), input.len())
    };
    if written < 0 { Err(InvalidInput.because("the key cannot be wrapped")) } else { Ok(output) }
}

pub fn unwrap_key(key: &[u8], iv: Option<&[u8]>, input: &[u8]) -> Result<Vec<u8>> {
    check_arguments(key, iv)?;
    check_length("the wrapped key", input, MAX_KEY_BYTES + UNIT_BYTES)?;
    if input.len() < 3 * UNIT_BYTES || !input.len().is_multiple_of(UNIT_BYTES) {
        return Err(DecryptionFailed.because("a wrapped key has a multiple of 8 bytes, and at least 24"));
    }
    let (mut schedule, mut output) = (MaybeUninit::uninit(), vec![0; input.len() - UNIT_BYTES]);
    let iv = iv.map_or(null(), <[u8]>::as_ptr);
    // SAFETY: the lengths are checked, so the schedule is set before it is read, and the output has room.
    let written = unsafe {
        sys::AES_set_decrypt_key(key.as_ptr(), key.len() as u32 * 8, schedule.as_mut_ptr());
        sys::AES_unwrap_key(schedule.as_ptr(), iv, output.as_mut_ptr(), input.as_ptr(), input.len())
    };
    if written < 0 { Err(DecryptionFailed.because("the data was not wrapped with this key")) } else { Ok(output) }
}

fn check_arguments(key: &[u8], iv: Option<&[u8]>) -> Result<()> {
    if ![16, 24, 32].contains(&key.len()) {
        return Err(InvalidKey.because(format!("an AES key has 16, 24 or 32 bytes, not {}", key.len())));
    }
    if iv.is_some_and(|iv| iv.len() != UNIT_BYTES) {
        return Err(InvalidInput.because("the IV of AES key wrap must have 8 bytes"));
    }
    Ok(())
}
