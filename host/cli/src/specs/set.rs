//! The contents of a specs directory, once it has been read.

use std::{collections::BTreeMap, path::PathBuf};

use scission_model::{
    CanarySpec, EnvironmentSpec, FunctionSpec, MqTriggerSpec, Object, PackageSpec, RouteSpec, Spec, TimerSpec,
};
use serde::Deserialize;

use super::{
    archive::{ArchiveSpec, PendingArchive},
    document::Place,
};
use crate::code::Gathered;

pub(super) const DEPLOYMENT_KIND: &str = "DeploymentConfig";

/// Names the set of specs. Its uid marks the objects that they own.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Deployment {
    pub name: String,
    pub uid: String,
    /// The allowed hosts of each function that lists none of its own.
    #[serde(default)]
    pub allowed_hosts: Vec<String>,
}

pub(super) struct Entry<S: Spec> {
    pub(super) object: Object<S>,
    pub(super) place: Place,
    /// Whether the spec was written for Fission, and so assumes containers.
    pub(super) is_fissions: bool,
    /// For a package, the archives that it refers to and that have not been gathered yet.
    pub(super) wanted: Vec<PendingArchive>,
    /// The files to upload to storage before the object is written.
    pub(super) uploads: Vec<Gathered>,
}

#[derive(Default)]
pub struct Specs {
    /// The parent of the specs directory. Paths in specs are relative to it.
    pub(super) root: PathBuf,
    pub deployment: Deployment,
    pub(super) archives: BTreeMap<String, (ArchiveSpec, Place)>,
    pub(super) environments: Vec<Entry<EnvironmentSpec>>,
    pub(super) packages: Vec<Entry<PackageSpec>>,
    pub(super) functions: Vec<Entry<FunctionSpec>>,
    pub(super) routes: Vec<Entry<RouteSpec>>,
    pub(super) timers: Vec<Entry<TimerSpec>>,
    pub(super) mqtriggers: Vec<Entry<MqTriggerSpec>>,
    pub(super) canaries: Vec<Entry<CanarySpec>>,
}

impl Specs {
    /// Returns the paths and globs that each archive is made from.
    pub fn sources(&self) -> Vec<Vec<String>> {
        self.archives.values().map(|(archive, _)| archive.patterns(&self.root)).collect()
    }

    pub fn object_count(&self) -> usize {
        let triggers = self.routes.len() + self.timers.len() + self.mqtriggers.len();
        self.environments.len() + self.packages.len() + self.functions.len() + triggers + self.canaries.len()
    }
}
