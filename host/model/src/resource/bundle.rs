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
    /// The values of a function's `signature` that the loader knows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub signatures: Vec<Name>,
    /// The builder's path in the bundle.
    #[serde(default)]
    pub builder: Option<String>,
    /// The paths of the modules that the builder may run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<String>,
    /// The kinds of registry that the builder reads.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub registries: BTreeMap<Name, RegistryKind>,
    /// File names that mark their directory as a local installation of the language, which is never uploaded.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub local_markers: Vec<String>,
    /// The directories that the builder fills, and that `dev` therefore does not upload.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub installs: Vec<Installed>,
}

/// A directory of dependencies at the top of a package.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Installed {
    pub directory: String,
    /// The JSON file, beside the directory, that lists the dependencies.
    pub manifest: String,
    /// The fields of that file that list them. If all are empty, the directory was filled by hand, and is uploaded.
    pub fields: Vec<String>,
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

    /// Returns whether an image reference selects this bundle. The registry, tag and digest are ignored. A name
    /// with no owner may add only a version to an alias, since any other ending suggests an image of the user's own.
    pub fn answers_to(&self, image: &str) -> bool {
        let untagged = image.split('@').next().unwrap_or(image);
        let mut segments = untagged.rsplit('/');
        let name = segments.next().and_then(|last| last.split(':').next()).unwrap_or_default();
        let Some(owner) = segments.next() else {
            let is_version =
                |ending: &str| ending.trim_matches(|c: char| c.is_ascii_digit() || ".-".contains(c)).is_empty();
            let is_short_for = |alias: &String| {
                let short = alias.rsplit('/').next().unwrap_or_default();
                match short.strip_suffix('*') {
                    Some(start) => name.strip_prefix(start).is_some_and(is_version),
                    None => name == short,
                }
            };
            return *image == *self.name || self.image_aliases.iter().any(is_short_for);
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
        for image in ["lang-env", "lang-env:1.2", "lang-env-1.26", "lang-env-22@sha256:ab"] {
            assert!(manifest.answers_to(image), "{image}");
        }
        for image in ["lang-env-mine", "other/lang-env", "r.example/lang-env", "acme/lang", "lang:1", ""] {
            assert!(!manifest.answers_to(image), "{image}");
        }
    }

    #[test]
    fn a_newer_format_is_refused_before_its_fields_are_read() {
        let error = Manifest::parse(br#"{"formatVersion":2,"novel":true}"#).unwrap_err();
        assert!(error.message.contains("format version 2"), "{error}");
    }
}
