//! Garbage collection of packages and archives. It keeps whatever is reachable from a function, a kept revision, an
//! environment, or a package that is building or that a user named. It also keeps anything within its grace period.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use jiff::Timestamp;
use scission_model::{
    BuildStatus, Digest, ErrorKind, GENERATED_ANNOTATION, Key, Name, Package, PackageSpec, Result, Revision, Spec,
    wire::Collected,
};
use scission_store::Store;

use crate::Storage;

pub struct Collector {
    pub store: Store,
    pub storage: Option<Arc<Storage>>,
}

impl Collector {
    /// This gives any client enough time to create the object that refers to its upload.
    pub const DEFAULT_GRACE: Duration = Duration::from_secs(3600);

    pub async fn collect(&self, namespace: Option<&Name>, grace: Duration) -> Result<Collected> {
        // Wait for admissions in progress, so that every object that renewed its archives before the cutoff is stored.
        let no_admission = self.store.admissions.write().await;
        let cutoff = Timestamp::now().checked_sub(grace).unwrap_or(Timestamp::MIN);
        drop(no_admission);
        let mut collected = Collected::default();
        let used = self.used_packages(&self.store.revisions.fetch_all().await?).await?;
        for package in self.store.packages.fetch_all().await? {
            let is_unwanted =
                namespace.is_none_or(|only| package.namespace() == only) && !used.contains(&package.key());
            if is_unwanted && is_collectable(&package, cutoff) && self.remove(&package).await? {
                collected.packages.push(package.key());
            }
        }
        let Some(storage) = &self.storage else { return Ok(collected) };
        // A reference to an archive moves from a package to a revision, so reading packages first cannot miss it.
        let kept = self.store.packages.fetch_all().await?;
        let reached = self.reached_archives(&kept, &self.store.revisions.fetch_all().await?).await?;
        let building_since = earliest_builds(&kept);
        for archive in storage.list(namespace).await? {
            if reached.contains(&(archive.namespace.clone(), archive.digest)) {
                continue;
            }
            // A build uploads its output before anything refers to it.
            let cutoff = building_since.get(&archive.namespace).map_or(cutoff, |since| cutoff.min(*since));
            match storage.delete_if_older(&archive.namespace, archive.digest, cutoff).await {
                Ok(true) => {
                    collected.archives += 1;
                    collected.bytes += archive.size;
                }
                Ok(false) => collected.spared_archives += 1,
                Err(error) if error.kind == ErrorKind::NotFound => {}
                Err(error) => return Err(error),
            }
        }
        Ok(collected)
    }

    async fn used_packages(&self, revisions: &[Revision]) -> Result<HashSet<Key>> {
        let functions = self.store.functions.fetch_all().await?;
        let of_revisions = revisions
            .iter()
            .filter_map(|revision| Some(revision.key().sibling(revision.spec.function_spec.package_name()?)));
        Ok(functions.iter().filter_map(|function| function.package_key()).chain(of_revisions).collect())
    }

    /// Returns false if the package has meanwhile changed, or a function has begun to use it.
    async fn remove(&self, package: &Package) -> Result<bool> {
        let _no_admission = self.store.admissions.write().await;
        if self.store.functions.find_first(&PackageSpec::term(&package.key())).is_some() {
            return Ok(false);
        }
        match self.store.packages.delete(package).await {
            Err(error) if matches!(error.kind, ErrorKind::Stale | ErrorKind::NotFound) => Ok(false),
            other => other.map(|()| true),
        }
    }

    async fn reached_archives(&self, packages: &[Package], revisions: &[Revision]) -> Result<HashSet<(Name, Digest)>> {
        let mut reached = HashSet::new();
        let mut reach = |namespace: &Name, digests: &mut dyn Iterator<Item = Digest>| {
            reached.extend(digests.map(|digest| (namespace.clone(), digest)));
        };
        for environment in self.store.environments.fetch_all().await? {
            reach(environment.namespace(), &mut environment.stored_archives());
        }
        packages.iter().for_each(|package| reach(package.namespace(), &mut package.stored_archives()));
        revisions.iter().for_each(|revision| reach(revision.namespace(), &mut revision.stored_archives()));
        Ok(reached)
    }
}

fn is_collectable(package: &Package, cutoff: Timestamp) -> bool {
    let Some(function) = package.metadata.annotations.get(GENERATED_ANNOTATION) else { return false };
    // A package generated for a function is created after that function, so it needs no grace period. One that names
    // no function does, because its user may not exist yet.
    let is_past_grace = !function.is_empty() || package.metadata.creation_timestamp.is_none_or(|made| made <= cutoff);
    is_past_grace && package.build_status().is_finished()
}

/// Returns, for each namespace with unfinished builds, when the earliest one started.
pub(crate) fn earliest_builds(packages: &[Package]) -> HashMap<Name, Timestamp> {
    let mut earliest = HashMap::new();
    for package in packages {
        let started = match package.build_status() {
            BuildStatus::Running => package.status.build_started,
            // A pending package may be about to reuse the output of an identical package that was just deleted.
            BuildStatus::Pending => Some(Timestamp::UNIX_EPOCH),
            _ => None,
        };
        if let Some(started) = started {
            let since = earliest.entry(package.namespace().clone()).or_insert(started);
            *since = started.min(*since);
        }
    }
    earliest
}
