//! Removes the archives that an update leaves behind, without waiting for `storage gc`. Only a change to a package or
//! an environment, or the pruning of a function's old revision, puts an archive up for removal. A deletion never does.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use jiff::Timestamp;
use parking_lot::Mutex;
use scission_model::{Digest, Environment, Error, ErrorKind, Function, Key, Name, Package, Result, Revision};
use scission_store::{Queue, Reconcile, Store};

use crate::{
    gc::{Collector, earliest_builds},
    service::Storage,
};

/// This lets another process finish a write that is under way, and makes one pass serve a burst of updates.
const DELAY: Duration = Duration::from_secs(2);

#[derive(Clone)]
struct Candidate {
    digest: Digest,
    superseded: Timestamp,
    former_user: FormerUser,
}

#[derive(Clone)]
enum FormerUser {
    Environment,
    /// The version is the package's first without the archive.
    Package {
        key: Key,
        version: u64,
    },
    Revision {
        function_uid: String,
    },
}

type Candidates = Arc<Mutex<HashMap<Name, Vec<Candidate>>>>;

struct Sweeper {
    store: Store,
    storage: Arc<Storage>,
    candidates: Candidates,
}

impl Collector {
    /// Starts removing superseded archives, which goes on in the background until the process ends.
    pub fn start_removing_superseded(&self) {
        let Some(storage) = self.storage.clone() else { return };
        let candidates = Candidates::default();
        let sweeper = Sweeper { store: self.store.clone(), storage: storage.clone(), candidates: candidates.clone() };
        let watcher = Arc::new(Watcher { storage, candidates, queue: Queue::new(sweeper) });

        let own = watcher.clone();
        self.store.environments.listen(move |change| {
            let Some(new) = change.new else { return };
            let old = change.old.into_iter().flat_map(|old| old.stored_archives()).collect();
            own.changed(new.namespace(), old, new.stored_archives().collect(), &FormerUser::Environment);
        });
        let own = watcher.clone();
        self.store.packages.listen(move |change| {
            let Some(new) = change.new else { return };
            let old = change.old.into_iter().flat_map(|old| old.stored_archives()).collect();
            let user = FormerUser::Package { key: new.key(), version: new.metadata.version() };
            own.changed(new.namespace(), old, new.stored_archives().collect(), &user);
        });
        self.store.revisions.listen(move |change| {
            let (Some(old), None) = (change.old, change.new) else { return };
            let user = FormerUser::Revision { function_uid: old.spec.function_uid.clone() };
            watcher.changed(old.namespace(), old.stored_archives().collect(), HashSet::new(), &user);
        });
    }
}

struct Watcher {
    storage: Arc<Storage>,
    candidates: Candidates,
    queue: Arc<Queue<Sweeper>>,
}

impl Watcher {
    fn changed(&self, namespace: &Name, old: HashSet<Digest>, new: HashSet<Digest>, user: &FormerUser) {
        new.difference(&old).for_each(|digest| self.storage.claim(namespace, *digest));
        for &digest in old.difference(&new) {
            let candidate = Candidate { digest, superseded: Timestamp::now(), former_user: user.clone() };
            self.candidates.lock().entry(namespace.clone()).or_default().push(candidate);
            self.queue.push(Key::new(namespace, namespace));
        }
    }
}

impl Reconcile for Sweeper {
    async fn reconcile(&self, key: &Key) -> Result<()> {
        let namespace = &key.namespace;
        let taken = self.candidates.lock().remove(namespace);
        let Some(candidates) = taken else { return Ok(()) };
        tokio::time::sleep(DELAY).await;
        let (remaining, error) = match self.sweep(namespace, &candidates).await {
            Ok(remaining) if remaining.is_empty() => return Ok(()),
            // The queue retries after this kind of error without logging it.
            Ok(remaining) => (remaining, Error::new(ErrorKind::Stale, "some archives may still be needed")),
            Err(error) => (candidates, error.about("cannot remove superseded archives")),
        };
        self.candidates.lock().entry(namespace.clone()).or_default().extend(remaining);
        Err(error)
    }
}

impl Sweeper {
    /// Removes what it can, and returns the candidates that must be looked at again.
    async fn sweep(&self, namespace: &Name, candidates: &[Candidate]) -> Result<Vec<Candidate>> {
        let grace_start = Timestamp::now().checked_sub(Collector::DEFAULT_GRACE).unwrap_or(Timestamp::MIN);
        let (mut remaining, due): (Vec<_>, Vec<_>) =
            candidates.iter().cloned().partition(|candidate| self.is_awaited(namespace, candidate, grace_start));
        if due.is_empty() {
            return Ok(remaining);
        }
        drop(self.store.admissions.write().await);
        // A reference moves from a package or an environment to a revision, so this order of reads cannot miss it.
        let functions = self.store.functions.fetch_in(Some(namespace)).await?;
        let environments = self.store.environments.fetch_in(Some(namespace)).await?;
        let packages = self.store.packages.fetch_in(Some(namespace)).await?;
        let revisions = self.store.revisions.fetch_in(Some(namespace)).await?;
        let used = used_archives(&environments, &packages, &revisions);
        // A build uploads its output before anything refers to it.
        let building_since = earliest_builds(&packages).remove(namespace).unwrap_or(Timestamp::MAX);

        for candidate in due {
            if used.contains(&candidate.digest) || candidate.is_of_deleted_function(&functions) {
                continue;
            }
            if candidate.may_become_revision(&functions) {
                remaining.push(candidate);
                continue;
            }
            let cutoff = candidate.superseded.max(grace_start).min(building_since);
            match self.storage.delete_if_older(namespace, candidate.digest, cutoff).await {
                Ok(false) => remaining.push(candidate),
                Err(error) if error.kind != ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
        Ok(remaining)
    }

    /// Returns whether a client has uploaded or renewed the same content, and may yet write an object that uses it.
    fn is_awaited(&self, namespace: &Name, candidate: &Candidate, grace_start: Timestamp) -> bool {
        self.storage.renewal(namespace, candidate.digest).is_some_and(|renewal| {
            renewal.time >= grace_start && (renewal.unclaimed_uploads > 0 || renewal.time >= candidate.superseded)
        })
    }
}

fn used_archives(environments: &[Environment], packages: &[Package], revisions: &[Revision]) -> HashSet<Digest> {
    let mut used = HashSet::new();
    used.extend(environments.iter().flat_map(Environment::stored_archives));
    used.extend(packages.iter().flat_map(Package::stored_archives));
    used.extend(revisions.iter().flat_map(Revision::stored_archives));
    used
}

impl Candidate {
    fn is_of_deleted_function(&self, functions: &[Function]) -> bool {
        let FormerUser::Revision { function_uid } = &self.former_user else { return false };
        functions.iter().all(|function| function.metadata.uid != *function_uid)
    }

    /// Until poolmgr has seen the package's change, it may still make a revision from the old code.
    fn may_become_revision(&self, functions: &[Function]) -> bool {
        let FormerUser::Package { key, version } = &self.former_user else { return false };
        let mut users = functions.iter().filter(|function| function.package_key().as_ref() == Some(key));
        users.any(|function| function.status.package_version < *version)
    }
}
