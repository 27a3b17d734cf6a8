//! The keys that one instance used last. Checking a private RSA key and preparing it takes longer than signing with it.

use std::sync::Arc;

use scission_crypto::Key;

use super::wit;
use crate::limits::{Charge, Limiter};

/// Enough for a signing key and a provider's set of public ones.
const CAPACITY: usize = 8;
/// A generous estimate of a parsed key's size, with the values that AWS-LC computes on first use.
const BYTES_PER_DER_BYTE: usize = 16;

/// The most recently used is last.
#[derive(Default)]
pub struct KeyCache(Vec<Entry>);

struct Entry {
    bytes: wit::Key,
    parsed: Arc<Key>,
    _charge: Charge,
}

impl KeyCache {
    pub fn get(&mut self, key: &wit::Key) -> Option<Arc<Key>> {
        let index = self.0.iter().position(|entry| entry.bytes.half() == key.half() && is_same(&entry.bytes, key))?;
        self.0[index..].rotate_left(1);
        self.0.last().map(|entry| entry.parsed.clone())
    }

    /// Keeps nothing for an instance that is at its memory limit.
    pub fn insert(&mut self, bytes: wit::Key, parsed: Arc<Key>, limiter: &Limiter) {
        if self.0.len() == CAPACITY {
            self.0.remove(0);
        }
        if let Ok(charge) = limiter.hold(bytes.der().len() * BYTES_PER_DER_BYTE) {
            self.0.push(Entry { bytes, parsed, _charge: charge });
        }
    }
}

fn is_same(one: &wit::Key, other: &wit::Key) -> bool {
    aws_lc_rs::constant_time::verify_slices_are_equal(one.der(), other.der()).is_ok()
}
