//! A directory of spec files, ours or Fission's: reading it, checking it, and making a server match it.

mod apply;
mod archive;
mod check;
mod directory;
mod document;
mod draft;
mod fission;
mod fit;
mod owned;
mod paths;
mod report;

use std::{collections::BTreeMap, path::PathBuf};

pub use apply::Applying;
pub use archive::ArchiveSpec;
use archive::Wanted;
pub use directory::{Directory, Reading};
pub use document::Document;
use document::Place;
pub use draft::{Draft, Saving};
pub use report::Report;
use scission_model::{EnvironmentSpec, FunctionSpec, Object, PackageSpec, RouteSpec, Spec, TimerSpec};
use serde::Deserialize;

use crate::code::Gathered;

const DEPLOYMENT_KIND: &str = "DeploymentConfig";

/// Names the set of specs. Its uid marks the objects that they own.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Deployment {
    pub name: String,
    pub uid: String,
    /// For functions that list none.
    #[serde(default)]
    pub allowed_hosts: Vec<String>,
}

struct Entry<S: Spec> {
    object: Object<S>,
    place: Place,
    /// It was written for Fission, and so for containers.
    is_fissions: bool,
    /// A package's archives, until they are gathered.
    wanted: Vec<Wanted>,
    /// What must be in storage before the object is written.
    uploads: Vec<Gathered>,
}

#[derive(Default)]
pub struct Specs {
    /// The directory above the specs, where their paths begin.
    root: PathBuf,
    pub deployment: Deployment,
    archives: BTreeMap<String, (ArchiveSpec, Place)>,
    environments: Vec<Entry<EnvironmentSpec>>,
    packages: Vec<Entry<PackageSpec>>,
    functions: Vec<Entry<FunctionSpec>>,
    routes: Vec<Entry<RouteSpec>>,
    timers: Vec<Entry<TimerSpec>>,
}

impl Specs {
    /// The paths and globs that archives are made of.
    pub fn sources(&self) -> Vec<String> {
        self.archives.values().flat_map(|(archive, _)| archive.patterns(&self.root)).collect()
    }

    pub fn object_count(&self) -> usize {
        self.environments.len() + self.packages.len() + self.functions.len() + self.routes.len() + self.timers.len()
    }
}
