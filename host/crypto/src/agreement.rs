//! ECDH and X25519.

use crate::{
    algorithm::Algorithm,
    context,
    error::{ErrorKind::InvalidKey, Result},
    key::Key,
};

/// Returns the shared secret. `peer` may be either half of a key.
pub fn agree(own: &Key, peer: &Key) -> Result<Vec<u8>> {
    let (ours, theirs) = (own.algorithm(), peer.algorithm());
    own.require("key agreement", !matches!(ours, Algorithm::Rsa | Algorithm::Ed25519))?;
    own.require_private("key agreement")?;
    if ours != theirs {
        return Err(InvalidKey.because(format!("key agreement needs keys on one curve, not {ours} and {theirs}")));
    }
    context::derive(own, peer).map_err(|failure| failure.explain(InvalidKey, "the keys give no shared secret"))
}
