//! Who may call a route: the holders of keys, or of an issuer's tokens.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    resource::{configuration::SecretSpec, jwt::JwtSpec},
    value::{digest::Digest, name::Name},
};

/// With both `keys` and `jwt`, either admits a caller.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AuthSpec {
    /// A secret whose values are the keys that callers may present.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keys: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jwt: Option<JwtSpec>,
}

impl AuthSpec {
    pub(crate) fn validate(&self) -> Result<()> {
        if self.keys.is_none() && self.jwt.is_none() {
            return Err(Error::invalid("auth needs keys (--auth-keys) or jwt (--jwt-issuer)"));
        }
        self.jwt.iter().try_for_each(JwtSpec::validate)
    }
}

/// Shows routers when a route's keys change, without revealing them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct KeysState {
    pub secret: Name,
    /// The secret's resource version, or 0 if there is no such secret.
    pub version: u64,
}

/// The name of each of a secret's keys, by the key's hash.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct KeyHashes(pub BTreeMap<Digest, String>);

impl KeyHashes {
    /// A value loses what an editor or `echo` adds around it, which no header can carry. An empty one is no key.
    pub fn of(secret: &SecretSpec) -> Result<Self> {
        let hash = |(name, value): (&str, Vec<u8>)| {
            let key = value.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&value).trim_ascii();
            (!key.is_empty()).then(|| (Digest::of(key), name.to_owned()))
        };
        Ok(Self(secret.files()?.into_iter().filter_map(hash).collect()))
    }
}
