//! Converts between the WIT's types and those of `scission_crypto`.

use scission_crypto::{
    CertificateFields, Container, Error, ErrorKind, Half, Key, Parts, Protection, Result, RsaOperation, RsaPadding,
    Scheme,
};

use super::wit;

/// Converts between two enums whose variants have the same names.
macro_rules! same_variants {
    ($from:ty => $to:ty: $($variant:ident),*) => {
        impl From<$from> for $to {
            fn from(value: $from) -> Self {
                match value {
                    $(<$from>::$variant => Self::$variant,)*
                }
            }
        }
    };
}

same_variants!(ErrorKind => wit::ErrorKind: Unsupported, InvalidKey, InvalidInput, PassphraseNeeded, DecryptionFailed);
same_variants!(wit::Container => Container: Pkcs8, Spki, Pkcs1, Sec1);
same_variants!(wit::RsaOperation => RsaOperation: PublicEncrypt, PrivateDecrypt, PrivateEncrypt, PublicDecrypt);

impl wit::Key {
    pub(super) fn of(key: &Key) -> Result<Self> {
        key.to_der(key.half()).map(if key.half() == Half::Private { Self::Private } else { Self::Public })
    }

    pub(super) fn half(&self) -> Half {
        match self {
            Self::Private(_) => Half::Private,
            Self::Public(_) => Half::Public,
        }
    }

    pub(super) fn der(&self) -> &[u8] {
        let (Self::Private(der) | Self::Public(der)) = self;
        der
    }
}

impl From<Error> for wit::Error {
    fn from(Error { kind, message }: Error) -> Self {
        Self { kind: kind.into(), message }
    }
}

impl From<Parts> for wit::KeyParts {
    fn from(Parts { algorithm, fields }: Parts) -> Self {
        Self { algorithm: algorithm.name().into(), fields }
    }
}

impl From<wit::Protection> for Protection {
    fn from(wit::Protection { cipher, passphrase }: wit::Protection) -> Self {
        Self { cipher, passphrase }
    }
}

impl From<wit::SignatureScheme> for Scheme {
    fn from(scheme: wit::SignatureScheme) -> Self {
        match scheme {
            wit::SignatureScheme::RsaPkcs1 => Self::RsaPkcs1,
            wit::SignatureScheme::RsaPss(wit::SaltLength::Bytes(bytes)) => Self::RsaPss { salt_length: Some(bytes) },
            wit::SignatureScheme::RsaPss(wit::SaltLength::Automatic) => Self::RsaPss { salt_length: None },
            wit::SignatureScheme::EcdsaDer => Self::EcdsaDer,
            wit::SignatureScheme::EcdsaFixed => Self::EcdsaFixed,
            wit::SignatureScheme::Ed25519 => Self::Ed25519,
        }
    }
}

impl From<wit::RsaPadding> for RsaPadding {
    fn from(padding: wit::RsaPadding) -> Self {
        match padding {
            wit::RsaPadding::Oaep(wit::Oaep { hash, label }) => Self::Oaep { hash, label },
            wit::RsaPadding::Pkcs1 => Self::Pkcs1,
            wit::RsaPadding::None => Self::None,
        }
    }
}

impl From<CertificateFields> for wit::Certificate {
    fn from(fields: CertificateFields) -> Self {
        Self {
            der: fields.der,
            version: fields.version,
            serial_number: fields.serial_number,
            subject: fields.subject,
            issuer: fields.issuer,
            not_before: fields.not_before,
            not_after: fields.not_after,
            public_key: fields.public_key,
            is_authority: fields.is_authority,
            alternative_names: fields.alternative_names,
            extended_key_usage: fields.extended_key_usage,
            authority_access: fields.authority_access,
            crl_distribution_points: fields.crl_distribution_points,
        }
    }
}
