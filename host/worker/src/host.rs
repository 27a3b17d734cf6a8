//! The function host: the revisions that this worker has been given, and the one budget that
//! their instances share.

use std::{
    collections::{HashMap, HashSet},
    io,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock, Weak},
    time::Duration,
};

use parking_lot::Mutex;
use prometheus_client::registry::Registry;
use scission_api::Platform;
use scission_model::{Error, Failure, Key, LogLine, MIB, Name, Result, Revision, wire::Usage};
use scission_sandbox::{GuestError, MemoryBudget, Reclaim, Shortage};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Instant, sleep},
};

use crate::{
    Cache, HostedFunction, Programs, Scratch, cache::SNAPSHOTS, loaded::Loaded, logs::FunctionLog, metrics::Metrics,
};

/// Idle timeouts are whole seconds.
const SWEEP_INTERVAL: Duration = Duration::from_millis(500);
/// How long a request waits for room before it is refused.
pub(crate) const QUEUE_PATIENCE: Duration = Duration::from_secs(1);
/// Snapshots that hold secrets may be in memory, so they have this fraction of what instances have.
const PRIVATE_SNAPSHOT_PARTS: u64 = 8;
/// After a restart, so much of the snapshots is checked ahead; reading them all could take minutes.
const CHECKED_AHEAD_BYTES: u64 = 256 * MIB;
const PACKAGES: &str = "packages";
const ROOM_POLL: Duration = Duration::from_millis(5);

#[derive(Debug, Clone, Copy)]
pub struct Capacity {
    pub instances: u32,
    pub memory_bytes: u64,
}

/// The operator's bounds on functions, other than those in their revisions.
#[derive(Debug, Clone)]
pub struct Confinement {
    pub tmp_bytes: u64,
    pub namespace_memory_bytes: Option<u64>,
    /// With a list, only its namespaces may reach private addresses.
    pub private_hosts: Option<Vec<Name>>,
}

pub struct FunctionHost {
    pub(crate) programs: Arc<Programs>,
    /// Holds each revision's unpacked package, and its snapshot.
    directory: PathBuf,
    pub(crate) loaded: Loaded,
    /// For snapshots that hold secrets.
    private_cache: Arc<Cache>,
    memory: Arc<MemoryBudget>,
    /// Each namespace's share of it, where they are bounded.
    shares: Mutex<HashMap<Name, Weak<MemoryBudget>>>,
    pub(crate) confinement: Confinement,
    capacity: Capacity,
    slots: Arc<Semaphore>,
    functions: Mutex<HashMap<Key, Arc<HostedFunction>>>,
    /// By function uid. A log lasts as long as any revision of its function is here.
    logs: Mutex<HashMap<String, Weak<FunctionLog>>>,
    pub(crate) metrics: Metrics,
    /// For secrets; in a pod it is memory, not disk.
    pub(crate) private: Scratch,
    platform: OnceLock<Arc<dyn Platform>>,
}

impl FunctionHost {
    pub fn start(
        programs: Arc<Programs>,
        directory: PathBuf,
        private: Scratch,
        capacity: Capacity,
        confinement: Confinement,
        metrics: &mut Registry,
    ) -> Arc<Self> {
        let host = Arc::new_cyclic(|host| Self {
            programs,
            directory,
            memory: MemoryBudget::new(capacity.memory_bytes, Shortage::Instances, reclaim(host.clone(), None), None),
            loaded: Loaded::default(),
            private_cache: Cache::new(private.clone(), capacity.memory_bytes / PRIVATE_SNAPSHOT_PARTS),
            shares: Mutex::default(),
            confinement,
            capacity,
            slots: Arc::new(Semaphore::new(capacity.instances as usize)),
            functions: Mutex::default(),
            logs: Mutex::default(),
            metrics: Metrics::register(metrics, capacity),
            private,
            platform: OnceLock::new(),
        });
        let swept = host.clone();
        tokio::spawn(async move {
            loop {
                sleep(SWEEP_INTERVAL).await;
                let host = swept.clone();
                let _ = tokio::task::spawn_blocking(move || host.sweep()).await;
            }
        });
        host
    }

    /// Apart from `start`, since in one process the router needs this host first.
    pub fn connect(&self, platform: Arc<dyn Platform>) {
        self.platform.get_or_init(|| platform);
    }

    pub(crate) fn platform(&self) -> Result<&dyn Platform> {
        self.platform.get().map(Arc::as_ref).ok_or_else(|| Error::unavailable("the server is starting"))
    }

    /// Takes a revision on. Nothing is fetched or started until it is needed.
    pub fn host(self: &Arc<Self>, revision: &Arc<Revision>) -> Arc<HostedFunction> {
        let mut functions = self.functions.lock();
        let function = functions.entry(revision.key()).or_insert_with(|| {
            let mut logs = self.logs.lock();
            let log = logs.get(&revision.spec.function_uid).and_then(Weak::upgrade).unwrap_or_default();
            logs.insert(revision.spec.function_uid.clone(), Arc::downgrade(&log));
            Arc::new(HostedFunction::new(self.clone(), revision.clone(), self.package_directory(&revision.key()), log))
        });
        function.set_retired(false);
        function.clone()
    }

    /// Loads a revision once. The instance stays, for the first request.
    pub async fn check(self: &Arc<Self>, revision: &Arc<Revision>) -> Result<Result<(), Failure>> {
        self.host(revision).check().await
    }

    /// Lets a revision go, once its requests in flight have ended.
    pub fn retire(&self, revision: &Key) {
        if let Some(function) = self.functions.lock().get(revision) {
            function.set_retired(true);
            self.loaded.add(function);
        }
    }

    pub(crate) fn find(&self, revision: &Key) -> Option<Arc<HostedFunction>> {
        self.functions.lock().get(revision).cloned()
    }

    pub(crate) fn usage(&self) -> Usage {
        let slots = 1.0 - self.slots.available_permits() as f64 / f64::from(self.capacity.instances);
        let mut busy_micros = std::collections::BTreeMap::new();
        let functions: Vec<_> = self.functions.lock().values().cloned().collect();
        for function in functions {
            *busy_micros.entry(function.revision.spec.function.clone()).or_default() +=
                function.busy_micros.load(std::sync::atomic::Ordering::Relaxed);
        }
        Usage {
            fullness: slots.max(self.memory.used() as f64 / self.memory.capacity() as f64),
            cpu_seconds_per_core: scission_sandbox::system::cpu_seconds_per_core(),
            busy_micros,
        }
    }

    pub fn logs(&self, function_uid: &str) -> Vec<LogLine> {
        let log = self.logs.lock().get(function_uid).and_then(Weak::upgrade);
        log.map(|log| log.lines()).unwrap_or_default()
    }

    /// Deletes the packages and snapshots of all other revisions, and checks those of these in the background.
    pub fn keep_on_disk(&self, revisions: Vec<Key>) -> io::Result<()> {
        let (cache, names) =
            (self.programs.cache.clone(), revisions.iter().map(Key::to_string).collect::<HashSet<_>>());
        let [packages, snapshots] = [PACKAGES, SNAPSHOTS].map(|name| self.directory.join(name));
        for root in [&packages, &snapshots] {
            cache.adopt(root, |namespace, name| names.contains(&format!("{namespace}/{name}")))?;
        }
        tokio::spawn(async move {
            let mut bytes = 0;
            for revision in &revisions {
                cache.find(&place_in(&packages, revision)).await;
                let snapshot = place_in(&snapshots, revision);
                bytes += cache.size_of(&snapshot);
                if bytes <= CHECKED_AHEAD_BYTES {
                    cache.find(&snapshot).await;
                }
            }
        });
        Ok(())
    }

    pub(crate) fn memory_for(self: &Arc<Self>, namespace: &Name) -> Arc<MemoryBudget> {
        let Some(bytes) = self.confinement.namespace_memory_bytes else { return self.memory.clone() };
        let mut shares = self.shares.lock();
        shares.get(namespace).and_then(Weak::upgrade).unwrap_or_else(|| {
            let reclaim = reclaim(Arc::downgrade(self), Some(namespace.clone()));
            let share = MemoryBudget::new(bytes, Shortage::Namespace, reclaim, Some(self.memory.clone()));
            shares.retain(|_, other| other.strong_count() > 0);
            shares.insert(namespace.clone(), Arc::downgrade(&share));
            share
        })
    }

    fn package_directory(&self, revision: &Key) -> PathBuf {
        place_in(&self.directory.join(PACKAGES), revision)
    }

    /// A snapshot is kept as privately as the secrets that it may hold.
    pub(crate) fn snapshot_place(&self, revision: &Revision) -> (Arc<Cache>, PathBuf) {
        let (cache, root) = match revision.spec.function_spec.secrets.is_empty() {
            true => (&self.programs.cache, &*self.directory),
            false => (&self.private_cache, self.private.path()),
        };
        (cache.clone(), place_in(&root.join(SNAPSHOTS), &revision.key()))
    }

    /// Room for one more instance: from what is free, then from idle instances, then by waiting.
    pub(crate) async fn reserve(&self) -> Result<OwnedSemaphorePermit, GuestError> {
        let deadline = Instant::now() + QUEUE_PATIENCE;
        let governor = self.programs.sandbox.governor();
        loop {
            let shortage = match self.slots.clone().try_acquire_owned() {
                _ if governor.is_strained() && governor.sample() => Shortage::Process,
                Ok(slot) if self.memory.has_room_to_start() => return Ok(slot),
                _ => Shortage::Instances,
            };
            if Instant::now() > deadline {
                return Err(GuestError::NoRoom(shortage));
            }
            if !self.loaded.evict_longest_idle(None) {
                sleep(ROOM_POLL).await;
            }
        }
    }

    fn remove_if_unused(&self, function: &Arc<HostedFunction>) -> bool {
        // Under the lock, so that the revision cannot be taken on again in between.
        let (mut functions, key) = (self.functions.lock(), function.revision.key());
        // The table's reference, and the caller's.
        let is_unused = function.is_retired() && Arc::strong_count(function) == 2 && function.is_unloaded();
        if is_unused {
            functions.remove(&key);
            self.programs.cache.discard(&self.package_directory(&key));
            function.discard_snapshot();
        }
        is_unused
    }

    fn sweep(&self) {
        let (is_strained, mut has_removed) = (self.programs.sandbox.governor().sample(), false);
        for function in self.loaded.all() {
            function.sweep(is_strained);
            has_removed |= function.is_retired() && self.remove_if_unused(&function);
        }
        self.loaded.forget_unloaded();
        if has_removed {
            self.logs.lock().retain(|_, log| log.strong_count() > 0);
        }
        self.programs.cache.trim();
        self.private_cache.trim();
        self.metrics.memory_bytes.set(self.memory.used() as i64);
        self.metrics.instances.set(i64::from(self.capacity.instances) - self.slots.available_permits() as i64);
    }
}

fn place_in(root: &Path, revision: &Key) -> PathBuf {
    root.join(&*revision.namespace).join(&*revision.name)
}

fn reclaim(host: Weak<FunctionHost>, namespace: Option<Name>) -> Reclaim {
    Box::new(move || host.upgrade().is_some_and(|host| host.loaded.evict_longest_idle(namespace.as_ref())))
}
