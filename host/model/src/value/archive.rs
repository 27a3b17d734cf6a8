//! Archives, whose bytes are either in the resource itself or in storage under their digest.

use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    value::digest::Digest,
};

/// The size limit of an inline archive. Two of them, in base64, and a status must fit in one etcd value of 1.5 MiB.
pub const MAX_LITERAL_BYTES: usize = 512 * 1024;
const STORAGE_SCHEME: &str = "storage://";
const MAX_FILENAME_BYTES: usize = 255;

/// A zip, or one file of any other kind.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Archive {
    #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
    kind: Option<ArchiveType>,
    /// The bytes in base64, at most 512 KiB before encoding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    literal: Option<String>,
    /// `storage://` followed by the id that storage returned for the upload.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    url: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    checksum: Option<Checksum>,
    /// The name that the file gets in its package, when it is not a zip.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub filename: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ArchiveType {
    Literal,
    Url,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Checksum {
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    kind: Option<ChecksumType>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sum: Option<Digest>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ChecksumType {
    Sha256,
}

/// Where an archive's bytes are.
#[derive(Debug, Clone, PartialEq)]
pub enum Content {
    Literal(Bytes),
    Stored(Digest),
}

impl Content {
    pub fn digest(&self) -> Digest {
        match self {
            Self::Literal(bytes) => Digest::of(bytes),
            Self::Stored(digest) => *digest,
        }
    }
}

impl Archive {
    pub fn new(content: Content, filename: Option<String>) -> Self {
        let checksum = Checksum { kind: Some(ChecksumType::Sha256), sum: Some(content.digest()) };
        let (kind, literal, url) = match content {
            Content::Literal(bytes) => (ArchiveType::Literal, Some(BASE64_STANDARD.encode(bytes)), None),
            Content::Stored(digest) => (ArchiveType::Url, None, Some(format!("{STORAGE_SCHEME}{digest}"))),
        };
        Self { kind: Some(kind), literal, url, checksum: Some(checksum), filename }
    }

    /// Returns the content, after checking it against the archive's type and checksum.
    pub fn content(&self) -> Result<Content> {
        let content = match (&self.literal, &self.url, self.kind) {
            (Some(literal), None, None | Some(ArchiveType::Literal)) => Content::Literal(decode(literal)?),
            (None, Some(url), None | Some(ArchiveType::Url)) => Content::Stored(stored_digest(url)?),
            _ => return Err(Error::invalid("give either `literal` or `url`, and a `type` to match")),
        };
        match self.checksum.as_ref().and_then(|checksum| checksum.sum) {
            Some(sum) if sum != content.digest() => Err(Error::invalid(format_args!(
                "the checksum is {sum}, but the content's digest is {}",
                content.digest()
            ))),
            _ => Ok(content),
        }
    }

    /// Returns the digest under which storage holds the archive, or `None` for a literal.
    pub fn stored(&self) -> Option<Digest> {
        stored_digest(self.url.as_deref()?).ok()
    }

    /// Returns a digest of the content and the file name, which together decide what the archive unpacks to.
    pub fn identity(&self) -> Result<Digest> {
        Digest::of_value(&(self.content()?.digest(), &self.filename))
    }

    pub(crate) fn validate(&self, field: &str) -> Result<()> {
        self.content().map_err(|error| error.about(field))?;
        match self.filename.as_deref() {
            Some(name)
                if matches!(name, "" | "." | "..")
                    || name.contains(['/', '\\', '\0'])
                    || name.len() > MAX_FILENAME_BYTES =>
            {
                Err(Error::invalid(format_args!(
                    "{field}.filename must be one file's name, with no directory, not {name:?}"
                )))
            }
            _ => Ok(()),
        }
    }
}

fn decode(literal: &str) -> Result<Bytes> {
    let bytes = BASE64_STANDARD
        .decode(literal)
        .map_err(|error| Error::invalid(format_args!("`literal` is not base64: {error}")))?;
    if bytes.len() > MAX_LITERAL_BYTES {
        return Err(Error::over_limit(format_args!(
            "a literal holds at most {} KiB, and this one has {} bytes; upload it to storage instead",
            MAX_LITERAL_BYTES / 1024,
            bytes.len()
        )));
    }
    Ok(bytes.into())
}

fn stored_digest(url: &str) -> Result<Digest> {
    let Some(id) = url.strip_prefix(STORAGE_SCHEME) else {
        return Err(Error::invalid(format_args!(
            "the server fetches no URL; upload the file to /v1/archive and give {STORAGE_SCHEME}ID, or pass {url:?} to the CLI, which fetches it"
        )));
    };
    id.parse()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn check(value: serde_json::Value) -> Result<()> {
        serde_json::from_value::<Archive>(value).unwrap().validate("source")
    }

    #[test]
    fn type_and_checksum_are_optional() {
        check(json!({"literal": "aGk=", "checksum": {}})).unwrap();
    }

    #[test]
    fn contradictions_are_refused() {
        let wrong = Digest::of("other");
        for (value, cause) in [
            (json!({"literal": "aGk=", "checksum": {"sum": wrong}}), "checksum"),
            (json!({"literal": "aGk=", "type": "url"}), "either"),
            (json!({"literal": "!!"}), "base64"),
            (json!({"url": "http://example.com/a.zip"}), "fetches no URL"),
            (json!({"literal": "aGk=", "filename": "../x"}), "filename"),
        ] {
            let error = check(value).unwrap_err();
            assert!(error.message.contains(cause), "{error}");
        }
    }
}
