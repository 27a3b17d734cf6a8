//! Tokens that act in one namespace of a single process. Only their digests are ever sent to it or stored.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Digest, Error, Name, NoStatus, Object, Result, Spec};

pub type Token = Object<TokenSpec>;

/// Lets whoever has it act in its namespace.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TokenSpec {
    /// Of the token, which must be long and random. It is never shown.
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

    fn concealed(&self) -> Option<Self> {
        Some(Self { sha256: None, ..*self })
    }

    fn restore_concealed(&mut self, stored: &Self) {
        self.sha256 = self.sha256.or(stored.sha256);
    }
}
