//! What the library builds `node:crypto` and Web Crypto on. All but the hashes is the host's `crypto` interface.

pub mod certificates;
pub mod ciphers;
mod failure;
pub mod hashes;
pub mod keys;
mod values;
