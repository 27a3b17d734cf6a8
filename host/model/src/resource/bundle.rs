//! The manifest of a bundle: a zip that holds a language's modules and files.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    policy::registry::RegistryKind,
    value::{format::refuse_newer_format, name::Name, strict::from_json_strictly},
};

pub const MANIFEST_FILE: &str = "bundle.json";
/// The prefix of a reference to a bundle or a module in an OCI registry.
pub const OCI_SCHEME: &str = "oci://";
const FORMAT_VERSION: u64 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    pub format_version: u64,
    pub name: Name,
    /// Image names that select this bundle, written as `owner/name`. A final `*` matches any ending.
    #[serde(default)]
    pub image_aliases: Vec<String>,
    #[serde(default)]
    pub file_extensions: Vec<String>,
    /// The loader's path in the bundle. Without a loader, each package is itself a WebAssembly module.
    #[serde(default)]
    pub runtime: Option<String>,
    /// The builder's path in the bundle.
    #[serde(default)]
    pub builder: Option<String>,
    /// The paths of the modules that the builder may run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<String>,
    /// The kinds of registry that the builder reads.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub registries: BTreeMap<Name, RegistryKind>,
}

impl Manifest {
    pub fn parse(json: &[u8]) -> Result<Self> {
        let read = || {
            let value: serde_json::Value = serde_json::from_slice(json).map_err(Error::wrap_invalid)?;
            refuse_newer_format("the manifest", value["formatVersion"].as_u64().unwrap_or(0), FORMAT_VERSION)?;
            from_json_strictly(value)
        };
        read().map_err(|error| error.about(MANIFEST_FILE))
    }

    /// Returns the paths of the bundle's runtime, builder and tools.
    pub fn modules(&self) -> impl Iterator<Item = &String> {
        self.runtime.iter().chain(&self.builder).chain(&self.tools)
    }

    /// Returns whether an image reference selects this bundle. The registry, tag and digest are ignored.
    pub fn answers_to(&self, image: &str) -> bool {
        let untagged = image.split('@').next().unwrap_or(image);
        let mut segments = untagged.rsplit('/');
        let name = segments.next().and_then(|last| last.split(':').next()).unwrap_or_default();
        let Some(owner) = segments.next() else {
            return *image == *self.name;
        };
        let repository = format!("{owner}/{name}");
        self.image_aliases.iter().any(|alias| match alias.strip_suffix('*') {
            Some(start) => repository.starts_with(start),
            None => repository == *alias,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn aliases_ignore_registry_version_and_tag() {
        let manifest =
            Manifest::parse(br#"{"formatVersion":1,"name":"lang","imageAliases":["acme/lang-env*"]}"#).unwrap();
        for image in ["lang", "acme/lang-env", "r.example:5000/acme/lang-env-22:1.2", "acme/lang-env@sha256:ab"] {
            assert!(manifest.answers_to(image), "{image}");
        }
        for image in ["lang-env", "other/lang-env", "acme/lang", ""] {
            assert!(!manifest.answers_to(image), "{image}");
        }
    }

    #[test]
    fn a_newer_format_is_refused_before_its_fields_are_read() {
        let error = Manifest::parse(br#"{"formatVersion":2,"novel":true}"#).unwrap_err();
        assert!(error.message.contains("format version 2"), "{error}");
    }
}
