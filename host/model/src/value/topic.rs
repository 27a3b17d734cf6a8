//! The names of built-in topics.

use std::{fmt, ops::Deref, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

const MAX_LENGTH: usize = 249;

/// The name of a built-in topic, within a namespace.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Topic(String);

impl FromStr for Topic {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
        // A URL cannot hold a segment of one or two dots.
        if (1..=MAX_LENGTH).contains(&text.len()) && text.bytes().all(is_allowed) && !matches!(text, "." | "..") {
            return Ok(Self(text.into()));
        }
        Err(Error::invalid(format_args!(
            "{text:?} is not a topic's name; use 1 to {MAX_LENGTH} letters, digits, dots, _ and -"
        )))
    }
}

impl TryFrom<String> for Topic {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl Deref for Topic {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Topic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}
