//! The extension module `_kdf`, which gives `hashlib` the key derivation that it normally takes from OpenSSL.
//!
//! It is a shared library that componentize-py links beside CPython, so its work counts against the function's own
//! time and memory. It is `no_std` because Rust's standard library for this target is not position-independent.

#![cfg(target_os = "wasi")]
#![no_std]

mod cpython;
mod derive;
mod system;
