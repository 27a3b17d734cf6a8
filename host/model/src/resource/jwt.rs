//! Which JSON Web Tokens a route accepts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Result;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct JwtSpec {
    /// What a token's `iss` must be, exactly.
    pub issuer: String,
    /// A token's `aud` must hold one of these.
    pub audiences: Vec<String>,
    /// The URL of the issuer's public keys. Without it, they are found by the issuer's discovery document.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub jwks_uri: String,
    /// A token must have all of these scopes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub scopes: Vec<String>,
}

impl JwtSpec {
    pub(crate) fn validate(&self) -> Result<()> {
        Ok(())
    }
}
