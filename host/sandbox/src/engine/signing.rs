//! Signatures on compiled code. Each covers the code, and the identity of what it was compiled from.

use aws_lc_rs::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use scission_model::{Digest, Error, Result};

pub struct SigningKey(Ed25519KeyPair);

#[derive(Clone)]
pub struct VerifyingKey(Vec<u8>);

impl std::str::FromStr for VerifyingKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        hex::decode(text).map(Self).map_err(Error::wrap_internal)
    }
}

impl std::fmt::Display for VerifyingKey {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&hex::encode(&self.0))
    }
}

fn signed_message(identity: Digest, code: Digest) -> Vec<u8> {
    [identity.as_bytes(), code.as_bytes()].concat()
}

impl SigningKey {
    pub fn from_secret(secret: &str) -> Result<Self> {
        Ed25519KeyPair::from_seed_unchecked(Digest::of(secret).as_bytes()).map(Self).map_err(Error::wrap_internal)
    }

    pub fn verifying_key(&self) -> VerifyingKey {
        VerifyingKey(self.0.public_key().as_ref().into())
    }

    pub(crate) fn sign(&self, identity: Digest, code: Digest) -> Vec<u8> {
        self.0.sign(&signed_message(identity, code)).as_ref().into()
    }
}

impl VerifyingKey {
    pub(crate) fn verifies(&self, identity: Digest, code: Digest, signature: &[u8]) -> bool {
        UnparsedPublicKey::new(&ED25519, &self.0).verify(&signed_message(identity, code), signature).is_ok()
    }
}
