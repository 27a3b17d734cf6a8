//! Reading and writing a keyspace. A keyspace is identified by a `Key`: its namespace and its name.

use std::fmt;

use bytes::Bytes;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::base64_bytes;
use crate::error::{Error, ErrorKind};

pub const MAX_KEY_BYTES: usize = 1024;
pub const MAX_METADATA_BYTES: usize = 1024;
pub const DEFAULT_PAGE_KEYS: u32 = 100;
pub const MAX_PAGE_KEYS: u32 = 1000;

/// What is known of a key, besides its value.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct KeyInfo {
    pub key: String,
    /// A positive number below 2^53, which grows with each write. A key that is deleted never gets an old one again.
    pub version: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub expires: Option<Timestamp>,
    /// Short text that is stored with the value, and listed with the key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub metadata: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    #[serde(flatten)]
    pub info: KeyInfo,
    /// The value, in base64.
    #[serde(with = "base64_bytes")]
    #[schemars(with = "String")]
    pub value: Bytes,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Change {
    Put {
        #[serde(with = "base64_bytes")]
        value: Bytes,
        metadata: Option<String>,
    },
    /// Deleting a key that is missing succeeds.
    Delete,
    /// Adds to a value that is a whole number in decimal text. A missing key counts as 0. A key that exists keeps its
    /// expiry and its metadata.
    Increment(i64),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Write {
    pub key: String,
    pub change: Change,
    /// The version that the key must have. A missing or expired key has version 0.
    pub if_version: Option<u64>,
    pub expires: Option<Timestamp>,
    /// The write adds no key to a keyspace that has this many.
    pub max_keys: u32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Written {
    /// The key's new version, or 0 after a deletion.
    pub version: u64,
    /// The number that an increment made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<i64>,
}

/// Asks for keys in the order of their bytes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct KeyRange {
    pub prefix: String,
    /// Only keys that sort after this one.
    pub after: Option<String>,
    pub limit: u32,
}

/// A `/cas` request of Fission's state API.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Swap {
    pub expect_version: u64,
    #[serde(with = "base64_bytes")]
    pub value: Bytes,
}

pub type KeyResult<T> = Result<T, KeyError>;

/// An error in the form of Fission's state API.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct KeyError {
    #[serde(rename = "error")]
    pub message: String,
    pub code: KeyErrorCode,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum KeyErrorCode {
    BadRequest,
    Forbidden,
    NotFound,
    /// An increment met a value that is not a whole number, or would overflow.
    NotANumber,
    VersionConflict,
    QuotaValueBytes,
    QuotaKeys,
    QuotaNamespaceBytes,
    CapabilityUnavailable,
}

impl KeyError {
    pub fn new(code: KeyErrorCode, message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), code }
    }

    pub fn bad_request(message: impl fmt::Display) -> Self {
        Self::new(KeyErrorCode::BadRequest, message)
    }

    pub fn not_found() -> Self {
        Self::new(KeyErrorCode::NotFound, "there is no such key")
    }

    pub fn no_keyspace() -> Self {
        Self::new(KeyErrorCode::Forbidden, "the function has no keyspace; give it one with `function update --state`")
    }
}

impl fmt::Display for KeyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl From<Error> for KeyError {
    fn from(error: Error) -> Self {
        let code = match error.kind {
            ErrorKind::Invalid => KeyErrorCode::BadRequest,
            ErrorKind::Unauthorized | ErrorKind::Forbidden => KeyErrorCode::Forbidden,
            _ => KeyErrorCode::CapabilityUnavailable,
        };
        Self { message: error.message, code }
    }
}

impl From<KeyError> for Error {
    fn from(KeyError { message, code }: KeyError) -> Self {
        use KeyErrorCode::*;
        let kind = match code {
            BadRequest => ErrorKind::Invalid,
            Forbidden => ErrorKind::Forbidden,
            NotFound => ErrorKind::NotFound,
            NotANumber | VersionConflict => ErrorKind::Conflict,
            QuotaValueBytes | QuotaKeys | QuotaNamespaceBytes => ErrorKind::OverLimit,
            CapabilityUnavailable => ErrorKind::Unavailable,
        };
        Self::new(kind, message)
    }
}
