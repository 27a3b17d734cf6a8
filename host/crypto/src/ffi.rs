//! Ownership of AWS-LC's objects, and its conventions for failure and for reading and writing DER.

use std::{
    ffi::{CStr, c_int},
    mem::MaybeUninit,
    ptr::NonNull,
};

use aws_lc_sys as sys;

use crate::error::{Error, ErrorKind};

/// A call into AWS-LC failed. Holds the library's reason, such as "data too large".
pub struct Failure(String);

impl Failure {
    /// Empties the thread's queue of errors, whose first is the most specific.
    fn last() -> Self {
        // SAFETY: these touch only this thread's queue, and a reason is null or a static C string.
        let reason = unsafe {
            let code = sys::ERR_get_error();
            sys::ERR_clear_error();
            let reason = sys::ERR_reason_error_string(code);
            (code != 0 && !reason.is_null()).then(|| CStr::from_ptr(reason).to_string_lossy())
        };
        Self(reason.map_or("malformed".into(), |reason| reason.to_lowercase().replace('_', " ")))
    }

    pub fn explain(self, kind: ErrorKind, what_failed: &str) -> Error {
        kind.because(format!("{what_failed}: {}", self.0))
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.explain(ErrorKind::InvalidInput, "the operation failed")
    }
}

/// Reads the status of a function that returns 1 on success.
pub fn check(status: c_int) -> Result<(), Failure> {
    if status == 1 { Ok(()) } else { Err(Failure::last()) }
}

pub trait Object {
    const FREE: unsafe extern "C" fn(*mut Self);
}

macro_rules! objects {
    ($($type:ident: $free:ident,)*) => {
        $(impl Object for sys::$type {
            const FREE: unsafe extern "C" fn(*mut Self) = sys::$free;
        })*
    };
}

objects! {
    BIGNUM: BN_free,
    BN_GENCB: BN_GENCB_free,
    EC_KEY: EC_KEY_free,
    EVP_CIPHER_CTX: EVP_CIPHER_CTX_free,
    EVP_PKEY: EVP_PKEY_free,
    EVP_PKEY_CTX: EVP_PKEY_CTX_free,
    OPENSSL_STACK: OPENSSL_sk_free,
    RSA: RSA_free,
    X509: X509_free,
    X509_STORE: X509_STORE_free,
    X509_STORE_CTX: X509_STORE_CTX_free,
}

/// One reference to a live object, released on drop.
pub struct Owned<T: Object>(NonNull<T>);

// SAFETY: none of AWS-LC's objects is tied to a thread.
unsafe impl<T: Object> Send for Owned<T> {}
// SAFETY: this crate changes no key once it is built, and AWS-LC locks the values that it caches inside one.
unsafe impl Sync for Owned<sys::EVP_PKEY> {}

impl<T: Object> Owned<T> {
    /// # Safety
    /// `pointer` is null, for failure, or a reference that the caller owns.
    pub unsafe fn new(pointer: *mut T) -> Result<Self, Failure> {
        NonNull::new(pointer).map(Self).ok_or_else(Failure::last)
    }

    /// Reads the object at the start of `der`.
    ///
    /// # Safety
    /// `parser` returns what `new` takes.
    pub unsafe fn parse(der: &[u8], parser: impl FnOnce(*mut sys::CBS) -> *mut T) -> Result<Self, Failure> {
        let mut input = sys::CBS { data: der.as_ptr(), len: der.len() };
        // SAFETY: the caller promises it.
        unsafe { Self::new(parser(&mut input)) }
    }

    pub fn as_ptr(&self) -> *mut T {
        self.0.as_ptr()
    }
}

impl<T: Object> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: this reference is ours, and is not used again.
        unsafe { T::FREE(self.as_ptr()) }
    }
}

/// Returns the bytes that `writer` adds to an empty buffer.
pub fn marshal(writer: impl FnOnce(*mut sys::CBB) -> c_int) -> Result<Vec<u8>, Failure> {
    let mut buffer = MaybeUninit::uninit();
    let buffer = buffer.as_mut_ptr();
    // SAFETY: the buffer is initialised first, does not move, and is copied from only once it is flushed.
    unsafe {
        check(sys::CBB_init(buffer, 256))?;
        let written = check(writer(buffer)).and_then(|()| check(sys::CBB_flush(buffer)));
        let bytes = written.map(|()| copy(sys::CBB_data(buffer), sys::CBB_len(buffer)));
        sys::CBB_cleanup(buffer);
        bytes
    }
}

/// Returns the bytes that `writer` allocates. As AWS-LC's `i2d` functions do, it returns their count, or a negative number.
///
/// # Safety
/// On success, `writer` has stored a pointer from `OPENSSL_malloc` to that many bytes.
pub unsafe fn allocated(writer: impl FnOnce(*mut *mut u8) -> c_int) -> Result<Vec<u8>, Failure> {
    let mut data = std::ptr::null_mut();
    let length = usize::try_from(writer(&mut data)).map_err(|_| Failure::last())?;
    // SAFETY: the caller promises it.
    unsafe {
        let bytes = copy(data, length);
        sys::OPENSSL_free(data.cast());
        Ok(bytes)
    }
}

/// # Safety
/// `data` points to `length` bytes. It may be null if there are none.
pub unsafe fn copy(data: *const u8, length: usize) -> Vec<u8> {
    // SAFETY: the caller promises it.
    if length == 0 { Vec::new() } else { unsafe { std::slice::from_raw_parts(data, length) }.to_vec() }
}

/// The short name of one of AWS-LC's numbered objects, such as `CN`.
pub fn short_name(nid: c_int) -> Option<String> {
    // SAFETY: any number may be asked for, and the name is null or a static C string.
    unsafe {
        let name = sys::OBJ_nid2sn(nid);
        (nid != sys::NID_undef && !name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy().into())
    }
}
