//! A function's keyspace. The names are those of Fission's `state`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    value::{
        name::{Key, Name},
        period::Period,
    },
};

/// With the value `true`, a function's keyspace outlives the function.
pub const RETAIN_STATE_ANNOTATION: &str = "fission.io/state-retain";
/// The highest `maxValueBytes`.
pub const MAX_VALUE_BYTES: u32 = 8 << 20;
/// The variable that gives a function the state API's URL.
pub const STATE_URL_VARIABLE: &str = "FISSION_STATE_URL";
/// The variable that names the file with the function's `state_token_file`.
pub const STATE_TOKEN_PATH_VARIABLE: &str = "FISSION_STATE_TOKEN_PATH";
/// Where a container finds that file.
pub const CONTAINER_STATE_TOKEN_PATH: &str = "/var/run/scission-state/token.json";

const DEFAULT_VALUE_BYTES: u32 = 256 << 10;
const DEFAULT_KEYS: u32 = 10_000;

/// The keys and values that a function keeps.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct StateSpec {
    /// Functions of one namespace that name the same keyspace share it. The default is the function's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keyspace: Option<Name>,
    /// How long a key lasts if its write does not say. The default is for ever.
    #[serde(rename = "defaultTTL", skip_serializing_if = "Option::is_none")]
    pub default_ttl: Option<Period>,
    /// The size limit of a value. The default is 256 KiB, and the highest is 8 MiB.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_value_bytes: Option<u32>,
    /// The function cannot add a key to a keyspace that has this many. The default is 10,000.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_keys: Option<u32>,
}

impl StateSpec {
    pub fn keyspace_of(&self, function: &Key) -> Key {
        function.sibling(self.keyspace.as_ref().unwrap_or(&function.name))
    }

    pub fn value_limit(&self) -> u32 {
        self.max_value_bytes.unwrap_or(DEFAULT_VALUE_BYTES)
    }

    pub fn key_limit(&self) -> u32 {
        self.max_keys.unwrap_or(DEFAULT_KEYS)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if !(1..=MAX_VALUE_BYTES).contains(&self.value_limit()) {
            return Err(Error::invalid(format_args!(
                "state.maxValueBytes (--state-max-value-bytes) must be from 1 to {MAX_VALUE_BYTES}"
            )));
        }
        if self.key_limit() == 0 {
            return Err(Error::invalid("state.maxKeys (--state-max-keys) must be at least 1"));
        }
        Ok(())
    }
}

/// Returns the credentials that Fission's clients read. They are no secret: the sandbox or sidecar is the identity.
pub fn state_token_file(keyspace: &Key) -> String {
    serde_json::json!({ "namespace": keyspace.namespace, "keyspace": keyspace.name, "token": "unused" }).to_string()
}
