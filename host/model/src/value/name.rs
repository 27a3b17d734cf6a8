//! Names of resources and namespaces. A `Name` is a DNS label, so it is safe in a path, a URL,
//! a header and a Kubernetes object.

use std::{borrow::Cow, fmt, ops::Deref, str::FromStr, sync::Arc};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

const MAX_LENGTH: usize = 63;

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Name(Arc<str>);

impl Name {
    pub fn default_namespace() -> Self {
        Self("default".into())
    }

    /// Returns the name that sorts before all others.
    pub fn least() -> Self {
        Self("0".into())
    }

    /// Turns any text into the nearest valid name. Returns `None` if the text has no ASCII letter or digit.
    pub fn derive(text: &str) -> Option<Self> {
        let lower = text.to_ascii_lowercase();
        let words: Vec<_> = lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty()).collect();
        let joined = words.join("-");
        let name = shorten(&joined, MAX_LENGTH);
        (!name.is_empty()).then(|| Self(name.into()))
    }

    /// Returns this name, shortened if necessary, followed by a short alphanumeric suffix.
    pub fn with_suffix(&self, suffix: &str) -> Self {
        let stem = shorten(self, MAX_LENGTH.saturating_sub(suffix.len() + 1));
        Self::derive(&format!("{stem}-{suffix}")).unwrap_or_else(|| self.clone())
    }
}

fn shorten(ascii: &str, length: usize) -> &str {
    ascii[..ascii.len().min(length)].trim_end_matches('-')
}

impl FromStr for Name {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let allowed = |b: u8| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-';
        if (1..=MAX_LENGTH).contains(&text.len())
            && text.bytes().all(allowed)
            && !text.starts_with('-')
            && !text.ends_with('-')
        {
            return Ok(Self(text.into()));
        }
        let suggestion = Self::derive(text).map(|name| format!("; try \"{name}\""));
        Err(Error::invalid(format_args!(
            "{text:?} is not a valid name: use 1 to {MAX_LENGTH} lower-case letters, digits and inner hyphens{}",
            suggestion.unwrap_or_default()
        )))
    }
}

impl TryFrom<String> for Name {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}

impl JsonSchema for Name {
    fn schema_name() -> Cow<'static, str> {
        "Name".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "string",
            "maxLength": MAX_LENGTH,
            "pattern": "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$",
        })
    }
}

/// The namespace and name that identify an object of a known kind.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Key {
    pub namespace: Name,
    pub name: Name,
}

impl Key {
    pub fn new(namespace: &Name, name: &Name) -> Self {
        Self { namespace: namespace.clone(), name: name.clone() }
    }

    /// Returns the key of another object in the same namespace.
    pub fn sibling(&self, name: &Name) -> Self {
        Self::new(&self.namespace, name)
    }
}

impl FromStr for Key {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (namespace, name) = text.split_once('/').unwrap_or((text, ""));
        Ok(Self { namespace: namespace.parse()?, name: name.parse()? })
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_invalid_name_gets_a_suggestion() {
        let error = "My_Func".parse::<Name>().unwrap_err();
        assert!(error.message.ends_with("try \"my-func\""), "{error}");
    }

    #[test]
    fn derived_and_suffixed_names_are_always_valid() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let text: String = (0..rng.usize(0..120))
                .map(|_| rng.choice(['a', 'Z', '7', '-', '_', '.', 'é', '/', ' ']).unwrap())
                .collect();
            if let Some(name) = Name::derive(&text) {
                assert_eq!(name.parse::<Name>().unwrap(), name);
                let suffixed = name.with_suffix("0123456789abcdef");
                assert!(suffixed.parse::<Name>().unwrap().ends_with("-0123456789abcdef"));
            }
        }
    }
}
