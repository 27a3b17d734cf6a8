//! Secrets and config maps, and how a function declares the ones that it may read.

use std::{collections::BTreeMap, fmt};

use base64::{Engine, prelude::BASE64_STANDARD};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    policy::mask::Mask,
    resource::object::{NoStatus, Reference, Spec},
    value::{
        digest::Digest,
        name::{Key, Name},
        quantity::MIB,
    },
};

pub type SecretSpec = DataSpec<true>;
pub type ConfigMapSpec = DataSpec<false>;

pub const SECRETS_PATH: &str = "/secrets";
pub const CONFIG_MAPS_PATH: &str = "/configs";
/// Tells a worker which version of its function's configuration a request must see.
pub const CONFIGURATION_HEADER: &str = "x-fission-configuration";

/// This limit and the next are the same as Kubernetes'.
const MAX_DATA_BYTES: usize = MIB as usize;
const MAX_KEY_BYTES: usize = 253;
pub(crate) const MAX_DECLARED: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum DataKind {
    Secret,
    ConfigMap,
}

impl fmt::Display for DataKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Secret { SecretSpec::NOUN } else { ConfigMapSpec::NOUN })
    }
}

/// Files or variables for the functions that declare them.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Data")]
pub struct DataSpec<const IS_SECRET: bool> {
    /// The values, in base64. A secret's values are read back as null, and writing null keeps the stored value.
    #[serde(default)]
    pub data: BTreeMap<String, Option<String>>,
}

impl<const IS_SECRET: bool> fmt::Debug for DataSpec<IS_SECRET> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.data.keys()).finish()
    }
}

fn is_file_name(text: &str) -> bool {
    (1..=MAX_KEY_BYTES).contains(&text.len())
        && text != "."
        && !text.starts_with("..")
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

pub(crate) fn check_key(key: &str) -> Result<()> {
    if !is_file_name(key) {
        return Err(Error::invalid(format_args!("{key:?} is not a key; use letters, digits, -, _ and .")));
    }
    Ok(())
}

impl<const IS_SECRET: bool> DataSpec<IS_SECRET> {
    pub fn set(&mut self, key: String, value: impl AsRef<[u8]>) {
        self.data.insert(key, Some(BASE64_STANDARD.encode(value)));
    }

    /// Returns each key with its decoded value. Errors never quote a value, because it may be secret.
    pub fn files(&self) -> Result<Vec<(&str, Vec<u8>)>> {
        let file = |(key, value): (&String, &Option<String>)| {
            check_key(key)?;
            let bytes = value.as_ref().and_then(|value| BASE64_STANDARD.decode(value).ok());
            bytes.ok_or_else(|| Error::invalid(format_args!("data.{key} needs a value, in base64")))
        };
        self.data.iter().map(|entry| Ok((entry.0.as_str(), file(entry)?))).collect()
    }
}

impl<const IS_SECRET: bool> Spec for DataSpec<IS_SECRET> {
    type Status = NoStatus;

    const KIND: &str = if IS_SECRET { "Secret" } else { "ConfigMap" };
    const PLURAL: &str = if IS_SECRET { "secrets" } else { "configmaps" };
    const NOUN: &str = if IS_SECRET { "secret" } else { "config map" };

    fn validate(&self, _: &Name) -> Result<()> {
        if self.files()?.iter().map(|(key, bytes)| key.len() + bytes.len()).sum::<usize>() > MAX_DATA_BYTES {
            return Err(Error::over_limit(format_args!("a {} holds at most 1 MiB; use a volume for more", Self::NOUN)));
        }
        Ok(())
    }

    fn redacted(&self) -> Option<Self> {
        IS_SECRET.then(|| Self { data: self.data.keys().map(|key| (key.clone(), None)).collect() })
    }

    fn restore_redacted(&mut self, stored: &Self) {
        for (key, value) in self.data.iter_mut().filter(|(_, value)| value.is_none()) {
            *value = stored.data.get(key).cloned().flatten();
        }
    }
}

/// A secret or config map that a function may read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DataUse {
    pub name: Name,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace: Option<Name>,
    /// The directory below /secrets or /configs that holds the files. The default is NAMESPACE/NAME.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub mount_path: String,
}

impl DataUse {
    pub fn of(name: Name) -> Self {
        Self { name, namespace: None, mount_path: String::new() }
    }

    pub fn directory(&self, namespace: &Name) -> String {
        match self.mount_path.trim_matches('/') {
            "" => format!("{namespace}/{}", self.name),
            own => own.into(),
        }
    }

    pub(crate) fn validate_all(uses: &[Self], field: &str, namespace: &Name) -> Result<()> {
        if uses.len() > MAX_DECLARED {
            return Err(Error::invalid(format_args!("{field} may have at most {MAX_DECLARED} entries")));
        }
        for Self { name, namespace: theirs, .. } in uses {
            Reference { name: name.clone(), namespace: theirs.clone() }.validate(field, namespace)?;
        }
        check_directories(field, &uses.iter().map(|used| used.directory(namespace)).collect::<Vec<_>>())
    }
}

/// Checks that each mount path is a plain relative path, and that none is inside another.
pub(crate) fn check_directories(field: &str, paths: &[String]) -> Result<()> {
    for (index, path) in paths.iter().enumerate() {
        if path.len() > MAX_KEY_BYTES || !path.split('/').all(is_file_name) {
            return Err(Error::invalid(format_args!(
                "{field}: {path:?} is not a mount path; use names of letters, digits, -, _ and ., joined by /"
            )));
        }
        let holds = |outer: &str, inner: &str| std::path::Path::new(inner).starts_with(outer);
        if let Some(other) = paths[..index].iter().find(|other| holds(other, path) || holds(path, other)) {
            return Err(Error::invalid(format_args!("{field}: /{path} overlaps /{other}; give it another mount path")));
        }
    }
    Ok(())
}

/// The names of some secrets and config maps in one namespace.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Declared {
    pub secrets: Vec<Name>,
    pub configmaps: Vec<Name>,
    /// One of these that does not exist is read as empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub optional_secrets: Vec<Name>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub optional_configmaps: Vec<Name>,
}

impl Declared {
    pub fn is_empty(&self) -> bool {
        self.all_secrets().chain(self.all_configmaps()).next().is_none()
    }

    pub fn all_secrets(&self) -> impl Iterator<Item = &Name> {
        self.secrets.iter().chain(&self.optional_secrets)
    }

    pub fn all_configmaps(&self) -> impl Iterator<Item = &Name> {
        self.configmaps.iter().chain(&self.optional_configmaps)
    }

    /// Adds a name to the end of its list, unless it is already declared at least as strictly.
    pub(crate) fn add(&mut self, kind: DataKind, name: &Name, is_optional: bool) {
        let (required, optional) = match kind {
            DataKind::Secret => (&mut self.secrets, &mut self.optional_secrets),
            DataKind::ConfigMap => (&mut self.configmaps, &mut self.optional_configmaps),
        };
        if !required.contains(name) {
            optional.retain(|other| other != name);
            let list = if is_optional { optional } else { required };
            list.push(name.clone());
        }
    }

    pub fn with(mut self, other: Self) -> Self {
        for (own, theirs) in [
            (&mut self.secrets, other.secrets),
            (&mut self.configmaps, other.configmaps),
            (&mut self.optional_secrets, other.optional_secrets),
            (&mut self.optional_configmaps, other.optional_configmaps),
        ] {
            own.extend(theirs);
            own.sort();
            own.dedup();
        }
        self
    }

    /// Returns the index terms of the objects that use these secrets and config maps.
    pub fn terms(&self, namespace: &Name) -> Vec<String> {
        let secrets = self.all_secrets().map(|name| SecretSpec::term(&Key::new(namespace, name)));
        secrets.chain(self.all_configmaps().map(|name| ConfigMapSpec::term(&Key::new(namespace, name)))).collect()
    }
}

/// The contents of the secrets and config maps in a `Declared`, in the order of its `all_secrets` and
/// `all_configmaps`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Configuration {
    pub secrets: Vec<SecretSpec>,
    pub configmaps: Vec<ConfigMapSpec>,
}

impl Configuration {
    pub fn mask(&self) -> Result<Mask> {
        let files = self.secrets.iter().map(DataSpec::files).collect::<Result<Vec<_>>>()?;
        Mask::of(files.iter().flatten().map(|(_, bytes)| &bytes[..]))
    }
}

/// Shows when a function's secrets or config maps change, without revealing their contents.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ConfigurationState {
    /// A digest of the resource versions of the secrets and config maps.
    pub stamp: Digest,
    /// A number that grows with each change, and is at least the newest of those resource versions.
    pub version: u64,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_key_or_mount_path_leads_out_of_its_directory() {
        for key in ["", ".", "..", "..data", "a/b", "/a", "a\0"] {
            let mut secret = SecretSpec::default();
            secret.set(key.into(), "x");
            assert!(secret.files().is_err(), "{key:?}");
        }
        for paths in [&["../a"][..], &["a//b"], &["a/./b"], &["a", "a/b"], &["a", "a"]] {
            assert!(check_directories("f", &paths.iter().map(|path| path.to_string()).collect::<Vec<_>>()).is_err());
        }
        assert_eq!(check_directories("f", &["a/b".into(), "a/bc".into()]), Ok(()));
    }
}
