//! Tokens that give access to one namespace of a single-process server. Only a token's digest is sent to create it, and
//! only the digest is stored.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    resource::object::{NoStatus, Object, Spec},
    value::{digest::Digest, name::Name},
};

pub type Token = Object<TokenSpec>;

/// An API token, which gives its holder access to the token's namespace.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TokenSpec {
    /// The SHA-256 digest of the token, which must be long and random. The API never shows the digest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<Digest>,
    #[serde(default)]
    pub read_only: bool,
}

impl TokenSpec {
    pub fn digest_term(digest: Digest) -> String {
        format!("sha256:{digest}")
    }
}

impl Spec for TokenSpec {
    type Status = NoStatus;

    const KIND: &str = "Token";
    const PLURAL: &str = "tokens";
    const NOUN: &str = "token";

    fn validate(&self, _: &Name) -> Result<()> {
        match self.sha256 {
            Some(digest) if digest != Digest::of("") => Ok(()),
            _ => Err(Error::invalid("sha256 must be the digest of a long random token")),
        }
    }

    fn index_terms(token: &Token) -> Vec<String> {
        token.spec.sha256.map(Self::digest_term).into_iter().collect()
    }

    fn redacted(&self) -> Option<Self> {
        Some(Self { sha256: None, ..*self })
    }

    fn restore_redacted(&mut self, stored: &Self) {
        self.sha256 = self.sha256.or(stored.sha256);
    }
}
