//! Subresource Integrity strings, as registries and lockfiles give them.

use base64::{Engine, prelude::BASE64_STANDARD};
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha384, Sha512};

type Hash = fn(&[u8]) -> Vec<u8>;

/// The supported algorithms, strongest first.
const ALGORITHMS: [(&str, Hash); 4] = [
    ("sha512-", |bytes| Sha512::digest(bytes).to_vec()),
    ("sha384-", |bytes| Sha384::digest(bytes).to_vec()),
    ("sha256-", |bytes| Sha256::digest(bytes).to_vec()),
    ("sha1-", |bytes| Sha1::digest(bytes).to_vec()),
];

#[derive(Clone)]
pub struct Integrity {
    algorithm: (&'static str, Hash),
    /// The accepted hashes. The content must match one of them.
    pub expected: Vec<String>,
}

impl Integrity {
    /// Only the strongest algorithm in the text counts.
    pub fn parse(text: &str) -> Result<Self, String> {
        let with = |algorithm: (&'static str, Hash)| {
            let hashes = text.split_whitespace().filter(|hash| hash.starts_with(algorithm.0));
            let expected: Vec<_> = hashes.filter_map(|hash| hash.split('?').next()).map(String::from).collect();
            (!expected.is_empty()).then_some(Self { algorithm, expected })
        };
        ALGORITHMS
            .into_iter()
            .find_map(with)
            .ok_or_else(|| format!("the integrity {text:?} has no SHA-1, SHA-256, SHA-384 or SHA-512 hash"))
    }

    /// Old packages have only a SHA-1, in hex.
    pub fn of_shasum(shasum: &str) -> Option<String> {
        Some(format!("sha1-{}", BASE64_STANDARD.encode(hex::decode(shasum).ok()?)))
    }

    pub fn check(&self, bytes: &[u8]) -> Result<(), String> {
        let (prefix, hash) = self.algorithm;
        let found = format!("{prefix}{}", BASE64_STANDARD.encode(hash(bytes)));
        match self.expected.contains(&found) {
            true => Ok(()),
            false => {
                Err(format!("the tarball fails its integrity check: expected {}, found {found}", self.expected[0]))
            }
        }
    }
}
