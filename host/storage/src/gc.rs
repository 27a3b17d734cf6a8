//! Garbage collection. It keeps what is reached from functions, kept revisions, environments,
//! and packages that are building or that a user named, and whatever is within its grace period.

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
    /// Long enough for any client to refer to what it has uploaded.
    pub const DEFAULT_GRACE: Duration = Duration::from_secs(3600);

    pub async fn collect(&self, namespace: Option<&Name>, grace: Duration) -> Result<Collected> {
        // An object that renewed its archives before this moment has been stored by now.
        let now = self.store.admissions.write().await;
        let cutoff = Timestamp::now().checked_sub(grace).unwrap_or(Timestamp::MIN);
        drop(now);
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
        // An archive passes from package to revision, so this order cannot miss it in between.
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

    /// Returns false if the package was changed or taken up meanwhile.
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
    // A package is made after the function that it is for, so only one for none needs time to find a use.
    let had_its_chance = !function.is_empty() || package.metadata.creation_timestamp.is_none_or(|made| made <= cutoff);
    had_its_chance && package.build_status().is_finished()
}

fn earliest_builds(packages: &[Package]) -> HashMap<Name, Timestamp> {
    let mut earliest = HashMap::new();
    for package in packages {
        let started = match package.build_status() {
            BuildStatus::Running => package.status.build_started,
            // It may be about to take over the output of a twin that has just gone.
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
