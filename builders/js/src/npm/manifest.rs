//! A package's metadata, from package.json, a registry or a lockfile; all three use the same field names. Old packages
//! often have fields of the wrong type, so an invalid field is treated as absent.

use std::{collections::BTreeMap, fs, path::Path};

use nodejs_semver::Version;
use scission_js_modules::decode_source;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The fields that a lockfile keeps for a package, besides its source.
const LOCKED_FIELDS: [&str; 10] = [
    "version",
    "dependencies",
    "optionalDependencies",
    "peerDependencies",
    "peerDependenciesMeta",
    "bundleDependencies",
    "workspaces",
    "bin",
    "os",
    "cpu",
];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Manifest(pub Map<String, Value>);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Need {
    Required,
    Optional,
    Peer,
    OptionalPeer,
}

#[derive(Debug, Clone)]
pub struct Dependency {
    pub name: String,
    pub spec: String,
    pub need: Need,
}

impl Manifest {
    pub fn in_directory(directory: &Path) -> Option<Self> {
        serde_json::from_str(&decode_source(&fs::read(directory.join(super::MANIFEST)).ok()?)).ok()
    }

    pub fn link_to(location: &str) -> Self {
        Self::default().with("resolved", location).with("link", true)
    }

    pub fn with(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.0.extend(Some(value.into()).filter(|value| !value.is_null()).map(|value| (field.into(), value)));
        self
    }

    pub fn field(&self, field: &str) -> &Value {
        self.0.get(field).unwrap_or(&Value::Null)
    }

    pub fn text(&self, field: &str) -> Option<&str> {
        self.field(field).as_str()
    }

    pub fn version(&self) -> Option<Version> {
        self.text("version")?.parse().ok()
    }

    pub fn link_target(&self) -> Option<&str> {
        self.text("resolved").filter(|_| *self.field("link") == true)
    }

    /// Whether the entry has already been checked against what its dependents ask for.
    pub fn is_exact(&self) -> bool {
        *self.field("isExact") == true
    }

    /// Returns the dependencies, ordered by name. As in npm, an entry in a later field replaces one in an earlier
    /// field.
    pub fn dependencies(&self) -> Vec<Dependency> {
        let fields = [
            ("peerDependencies", Need::Peer),
            ("dependencies", Need::Required),
            ("optionalDependencies", Need::Optional),
        ];
        let mut found = BTreeMap::new();
        for (field, need) in fields {
            for (name, spec) in self.field(field).as_object().into_iter().flatten() {
                let is_optional = need == Need::Peer && self.field("peerDependenciesMeta")[name]["optional"] == true;
                let need = if is_optional { Need::OptionalPeer } else { need };
                let spec = spec.as_str().map_or_else(|| spec.to_string(), Into::into);
                found.insert(name, Dependency { name: name.clone(), spec, need });
            }
        }
        found.into_values().collect()
    }

    /// Returns whether this package's tarball includes the dependency.
    pub fn bundles(&self, name: &str) -> bool {
        let lists = ["bundleDependencies", "bundledDependencies"].map(|field| self.field(field));
        lists.iter().any(|list| **list == true || strings(list).contains(&name))
    }

    pub fn workspaces(&self) -> Vec<&str> {
        let workspaces = self.field("workspaces");
        strings(workspaces.get("packages").unwrap_or(workspaces))
    }

    pub fn has_install_script(&self) -> bool {
        *self.field("hasInstallScript") == true
            || ["preinstall", "install", "postinstall"].iter().any(|script| self.field("scripts")[script].is_string())
    }

    /// Returns whether the package is limited to particular processors, or to systems other than Linux, which the
    /// loader claims to be.
    pub fn is_platform_specific(&self) -> bool {
        let [systems, processors] = ["os", "cpu"].map(|field| strings(self.field(field)));
        let names_any = |list: &[&str]| list.iter().any(|name| !name.starts_with('!') && *name != "any");
        names_any(&processors) || systems.contains(&"!linux") || names_any(&systems) && !systems.contains(&"linux")
    }

    pub fn locked(&self) -> Self {
        let entry =
            LOCKED_FIELDS.iter().fold(Self::default(), |entry, name| entry.with(name, self.field(name).clone()));
        entry
            .with("bundleDependencies", self.field("bundledDependencies").clone())
            .with("hasInstallScript", self.has_install_script().then_some(true))
    }
}

fn strings(value: &Value) -> Vec<&str> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str).collect()
}
