//! RSA encryption, and the raw operations behind signatures.

use aws_lc_sys as sys;

use crate::{
    algorithm::Algorithm,
    context::{self, Operation, Setting},
    error::{ErrorKind, Result, check_length},
    hash::Hash,
    key::Key,
};

const MAX_LABEL_BYTES: usize = 64 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RsaOperation {
    PublicEncrypt,
    PrivateDecrypt,
    PrivateEncrypt,
    PublicDecrypt,
}

#[derive(Debug, Clone)]
pub enum RsaPadding {
    Oaep { hash: String, label: Vec<u8> },
    Pkcs1,
    None,
}

impl RsaOperation {
    pub fn is_private(self) -> bool {
        matches!(self, Self::PrivateDecrypt | Self::PrivateEncrypt)
    }
}

pub fn rsa(key: &Key, operation: RsaOperation, padding: &RsaPadding, input: &[u8]) -> Result<Vec<u8>> {
    use RsaOperation::{PrivateDecrypt, PrivateEncrypt, PublicDecrypt, PublicEncrypt};

    key.require("RSA encryption", key.algorithm() == Algorithm::Rsa)?;
    if operation.is_private() {
        key.require_private("this RSA operation")?;
    }
    let settings = match (padding, operation) {
        (RsaPadding::Oaep { .. }, PrivateEncrypt | PublicDecrypt) => {
            return Err(ErrorKind::InvalidInput.because("OAEP padding is only for encrypting with the public key"));
        }
        (RsaPadding::Pkcs1, PrivateDecrypt) => {
            return Err(ErrorKind::Unsupported
                .because("decrypting with PKCS#1 v1.5 padding lets an attacker recover the plaintext; use OAEP"));
        }
        (RsaPadding::Oaep { hash, label }, _) => {
            check_length("the OAEP label", label, MAX_LABEL_BYTES)?;
            let padding = Setting::RsaPadding(sys::RSA_PKCS1_OAEP_PADDING);
            vec![padding, Setting::OaepHash(Hash::named(hash)?), Setting::OaepLabel(label)]
        }
        (RsaPadding::Pkcs1, _) => vec![Setting::RsaPadding(sys::RSA_PKCS1_PADDING)],
        (RsaPadding::None, _) => vec![Setting::RsaPadding(sys::RSA_NO_PADDING)],
    };
    let perform = |operation| context::transform(key, operation, &settings, input);
    match operation {
        PublicEncrypt | PrivateEncrypt => {
            perform(if operation.is_private() { Operation::SIGN } else { Operation::ENCRYPT })
                .map_err(|failure| failure.explain(ErrorKind::InvalidInput, "the key cannot encrypt this message"))
        }
        // Telling one failure from another would help an attacker.
        PrivateDecrypt | PublicDecrypt => {
            perform(if operation.is_private() { Operation::DECRYPT } else { Operation::RECOVER }).map_err(|_| {
                ErrorKind::DecryptionFailed.because("the ciphertext was not made for this key with this padding")
            })
        }
    }
}
