//! What all of a worker's functions draw on, and where each keeps its files.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use scission_model::{Key, Name, Revision};
use scission_store::Reserve;
use tokio_util::task::TaskTracker;

use super::{metrics::Metrics, outgoing::PlatformLink, room::Room};
use crate::{
    cache::{Cache, Scratch},
    program::Programs,
};

pub const PACKAGES: &str = "packages";
pub const SNAPSHOTS: &str = "snapshots";

/// The operator's bounds on functions, other than those in their revisions.
#[derive(Debug, Clone)]
pub struct Confinement {
    pub tmp_bytes: u64,
    pub namespace_memory_bytes: Option<u64>,
    /// If set, only these namespaces may reach private addresses.
    pub private_hosts: Option<Vec<Name>>,
}

pub struct Resources {
    pub programs: Arc<Programs>,
    pub room: Room,
    pub confinement: Confinement,
    pub metrics: Metrics,
    pub platform: PlatformLink,
    /// The work of guests that have begun their response, or lost their caller.
    pub background: TaskTracker,
    /// Holds each revision's unpacked package, and its snapshot.
    pub directory: PathBuf,
    /// Holds secrets. In a pod it is memory, not disk.
    pub private: Scratch,
    /// Room for secrets when the disk is full.
    pub private_reserve: Reserve,
    /// Holds the snapshots that contain secrets.
    pub private_cache: Arc<Cache>,
}

impl Resources {
    pub fn package_directory(&self, revision: &Key) -> PathBuf {
        place_in(&self.directory.join(PACKAGES), revision)
    }

    /// A snapshot is kept as privately as the secrets that it may hold.
    pub fn snapshot_place(&self, revision: &Revision) -> (Arc<Cache>, PathBuf) {
        let (cache, root) = match revision.spec.function_spec.declared().all_secrets().next().is_none() {
            true => (&self.programs.cache, &*self.directory),
            false => (&self.private_cache, self.private.path()),
        };
        (cache.clone(), place_in(&root.join(SNAPSHOTS), &revision.key()))
    }
}

pub fn place_in(root: &Path, revision: &Key) -> PathBuf {
    root.join(&*revision.namespace).join(&*revision.name)
}
