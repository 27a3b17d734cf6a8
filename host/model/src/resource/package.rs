//! Packages, which hold either source code and its build's output, or code that was uploaded already built.

use std::fmt;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    resource::{
        environment::EnvironmentSpec,
        object::{Object, Readiness, Reference, Spec},
    },
    value::{
        archive::Archive,
        diagnostic::Diagnostic,
        digest::Digest,
        name::{Key, Name},
    },
};

pub type Package = Object<PackageSpec>;

pub const MAX_STATUS_LOG_BYTES: usize = 32 * 1024;
/// Marks a package that no user named, which garbage collection may therefore remove.
/// The value is the name of the function that the package was made for, or is empty.
pub const GENERATED_ANNOTATION: &str = "scission.io/generated-for";

/// Code for one or more functions. With a deployment archive, nothing is built.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PackageSpec {
    pub environment: Reference,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Archive>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deployment: Option<Archive>,
    /// Replaces the environment's build command.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub buildcmd: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum BuildStatus {
    #[default]
    Pending,
    Running,
    Succeeded,
    Failed,
    None,
}

impl BuildStatus {
    pub fn is_finished(self) -> bool {
        !matches!(self, Self::Pending | Self::Running)
    }
}

impl fmt::Display for BuildStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct PackageStatus {
    #[serde(flatten)]
    pub readiness: Readiness,
    pub buildstatus: BuildStatus,
    /// At most 32 KiB of the build's output.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub buildlog: String,
    /// The stored archive that holds the build's output, when that is too long for `buildlog`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub full_log: Option<Digest>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub diagnostics: Vec<Diagnostic>,
    /// A digest of the source, builder and command that this status is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_hash: Option<Digest>,
    /// The deployment archive that the build produced.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deployment: Option<Archive>,
    /// When the latest build began.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub build_started: Option<Timestamp>,
}

impl AsRef<Readiness> for PackageStatus {
    fn as_ref(&self) -> &Readiness {
        &self.readiness
    }
}

impl Package {
    pub fn environment_key(&self) -> Key {
        self.key().sibling(&self.spec.environment.name)
    }

    /// Returns the build status of the current spec, which is `Pending` while the status describes an older one.
    pub fn build_status(&self) -> BuildStatus {
        match self.status.readiness.current(&self.metadata) {
            Some(_) => self.status.buildstatus,
            None => BuildStatus::Pending,
        }
    }

    /// Returns the archive that functions run, once it has been built or uploaded.
    pub fn deployment(&self) -> Option<&Archive> {
        match self.build_status() {
            BuildStatus::Succeeded => self.status.deployment.as_ref(),
            BuildStatus::None => self.spec.deployment.as_ref(),
            _ => None,
        }
    }

    /// Returns the digests of all the stored archives that the package needs.
    pub fn stored_archives(&self) -> impl Iterator<Item = Digest> {
        [&self.spec.source, &self.spec.deployment, &self.status.deployment]
            .into_iter()
            .filter_map(|archive| archive.as_ref()?.stored())
            .chain(self.status.full_log)
    }

    /// Identifies the current spec. The uid is included, so a package that is deleted and created again differs.
    pub fn spec_identity(&self) -> String {
        format!("{}/{}", self.metadata.uid, self.metadata.generation)
    }

    /// Returns the index term of the packages that were built successfully from the same inputs.
    pub fn built_term(namespace: &Name, content_hash: Digest) -> String {
        format!("built:{namespace}/{content_hash}")
    }
}

impl Spec for PackageSpec {
    type Status = PackageStatus;

    const KIND: &str = "Package";
    const PLURAL: &str = "packages";
    const NOUN: &str = "package";

    fn validate(&self, namespace: &Name) -> Result<()> {
        self.environment.validate("environment", namespace)?;
        if self.source.is_none() && self.deployment.is_none() {
            return Err(Error::invalid("a package needs a source archive or a deployment archive"));
        }
        self.source.iter().try_for_each(|archive| archive.validate("source"))?;
        self.deployment.iter().try_for_each(|archive| archive.validate("deployment"))
    }

    fn index_terms(package: &Package) -> Vec<String> {
        let mut terms = vec![EnvironmentSpec::term(&package.environment_key())];
        if let (BuildStatus::Succeeded, Some(hash)) = (package.status.buildstatus, package.status.content_hash) {
            terms.push(Package::built_term(package.namespace(), hash));
        }
        terms
    }
}
