//! The function host: the revisions that this worker has been given, from their arrival to their removal.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    io,
    path::PathBuf,
    sync::{Arc, Weak, atomic::Ordering::Relaxed},
    time::Duration,
};

use parking_lot::Mutex;
use prometheus_client::registry::Registry;
use scission_api::Platform;
use scission_model::{
    Failure, Key, LogLine, MIB, Result, Revision,
    wire::{IdleRevision, Usage},
};
use scission_sandbox::system;
use scission_store::Reserve;
use tokio::time::{sleep, sleep_until, timeout};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{
    hosted::HostedFunction,
    logs::FunctionLog,
    metrics::Metrics,
    outgoing::PlatformLink,
    resources::{Confinement, PACKAGES, Resources, SNAPSHOTS, place_in},
    room::{Capacity, Room},
};
use crate::{
    cache::{Cache, Priority, Scratch},
    program::Programs,
};

/// Idle timeouts are whole seconds.
const SWEEP_INTERVAL: Duration = Duration::from_millis(500);
/// Snapshots that hold secrets may be kept in memory, so they are limited to the instances' memory divided by this.
const PRIVATE_SNAPSHOT_DIVISOR: u64 = 8;
/// After a restart, only this much of the snapshots is verified in advance; reading them all could take minutes.
const VERIFY_AHEAD_BYTES: u64 = 256 * MIB;
/// A revision that is newer than this may be about to serve.
const IDLE_AFTER: Duration = Duration::from_secs(10);

pub struct FunctionHost {
    resources: Arc<Resources>,
    functions: Mutex<HashMap<Key, Arc<HostedFunction>>>,
    /// By function uid. A log lasts as long as any revision of its function is here.
    logs: Mutex<HashMap<String, Weak<FunctionLog>>>,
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
        let private_reserve = Reserve::beside(private.path());
        private_reserve.refill();
        let resources = Arc::new(Resources {
            programs,
            room: Room::new(capacity),
            confinement,
            metrics: Metrics::register(metrics, capacity),
            platform: PlatformLink::default(),
            background: TaskTracker::new(),
            directory,
            private_reserve,
            private_cache: Cache::new(private.clone(), capacity.memory_bytes / PRIVATE_SNAPSHOT_DIVISOR),
            private,
        });
        let host = Arc::new(Self { resources, functions: Mutex::default(), logs: Mutex::default() });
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

    /// This is apart from `start` because, in one process, the platform's router needs this host first.
    pub fn connect(&self, platform: Arc<dyn Platform>) {
        self.resources.platform.connect(platform);
    }

    pub(crate) fn programs(&self) -> &Programs {
        &self.resources.programs
    }

    /// Adds a revision, unless it is here already. Nothing is fetched or started until it is needed.
    pub fn host(&self, revision: &Arc<Revision>) -> Arc<HostedFunction> {
        let mut functions = self.functions.lock();
        let function = functions.entry(revision.key()).or_insert_with(|| {
            let mut logs = self.logs.lock();
            let log = logs.get(&revision.spec.function_uid).and_then(Weak::upgrade).unwrap_or_default();
            logs.insert(revision.spec.function_uid.clone(), Arc::downgrade(&log));
            Arc::new(HostedFunction::new(self.resources.clone(), revision.clone(), log))
        });
        function.set_retired(false);
        function.clone()
    }

    /// Loads a revision once, to see whether it loads. The instance stays, for the first request.
    pub async fn check(&self, revision: &Arc<Revision>) -> Result<Result<(), Failure>> {
        self.host(revision).check().await
    }

    /// Marks a revision for removal, which happens once its requests in flight have ended.
    pub fn retire(&self, revision: &Key) {
        if let Some(function) = self.find(revision) {
            function.set_retired(true);
            function.activate();
        }
    }

    /// Lists the revisions that nothing is using, and that have not been retired.
    pub(crate) fn idle_revisions(&self) -> Vec<IdleRevision> {
        let functions = self.functions.lock();
        let idle = functions.values().filter(|function| {
            Arc::strong_count(function) == 1 && !function.is_retired() && function.since_last_start() > IDLE_AFTER
        });
        let describe = |revision: &Revision| IdleRevision {
            name: revision.name().clone(),
            function: revision.spec.function.clone(),
        };
        idle.map(|function| describe(&function.revision)).collect()
    }

    /// Starts to end WebSockets and streams when the shutdown begins, so that they need not wait for the slowest request.
    pub async fn begin_drain_at(self: Arc<Self>, shutdown: CancellationToken) {
        shutdown.cancelled().await;
        self.drain_instances();
    }

    fn drain_instances(&self) {
        self.active_functions().iter().for_each(|(_, function)| function.pool.drain());
    }

    /// Waits for WebSockets to close, and for the work that guests do after their responses. Call this once no more
    /// requests can arrive.
    pub async fn drain(self: Arc<Self>) {
        self.drain_instances();
        let background = &self.resources.background;
        background.close();
        if timeout(Duration::from_secs(1), background.wait()).await.is_err() {
            tracing::warn!("waiting for the work that {} requests left; signal again to stop now", background.len());
            background.wait().await;
        }
        let functions = self.active_functions();
        if let Some(end) = functions.iter().filter_map(|(_, function)| function.pool.shared.lingers_until()).max() {
            sleep_until(end).await;
        }
    }

    pub(crate) fn find(&self, revision: &Key) -> Option<Arc<HostedFunction>> {
        self.functions.lock().get(revision).cloned()
    }

    pub(crate) fn usage(&self) -> Usage {
        let mut busy_micros = BTreeMap::new();
        let functions: Vec<_> = self.functions.lock().values().cloned().collect();
        for function in functions {
            *busy_micros.entry(function.revision.spec.function.clone()).or_default() +=
                function.busy_micros.load(Relaxed);
        }
        let fullness = self.resources.room.fullness();
        Usage { fullness, cpu_seconds_per_core: system::cpu_seconds_per_core(), busy_micros }
    }

    pub fn logs(&self, function_uid: &str) -> Vec<LogLine> {
        let log = self.logs.lock().get(function_uid).and_then(Weak::upgrade);
        log.map(|log| log.lines()).unwrap_or_default()
    }

    /// Deletes the packages and snapshots of all other revisions, and verifies those that remain in the background.
    pub fn keep_on_disk(&self, revisions: Vec<Key>) -> io::Result<()> {
        let cache = self.programs().cache.clone();
        let names: HashSet<_> = revisions.iter().map(Key::to_string).collect();
        let [packages, snapshots] = [PACKAGES, SNAPSHOTS].map(|name| self.resources.directory.join(name));
        for (root, priority) in [(&packages, Priority::Normal), (&snapshots, Priority::Low)] {
            cache.adopt(root, priority, |namespace, name| names.contains(&format!("{namespace}/{name}")))?;
        }
        tokio::spawn(async move {
            let mut bytes = 0;
            for revision in &revisions {
                cache.find(&place_in(&packages, revision)).await;
                let snapshot = place_in(&snapshots, revision);
                bytes += cache.size_of(&snapshot);
                if bytes <= VERIFY_AHEAD_BYTES {
                    cache.find(&snapshot).await;
                }
            }
        });
        Ok(())
    }

    fn remove_if_unused(&self, function: &Arc<HostedFunction>) -> bool {
        // The lock keeps `host` from returning the revision between the check and the removal.
        let (mut functions, key) = (self.functions.lock(), function.revision.key());
        // The two references are the table's and the caller's.
        let is_unused = function.is_retired() && Arc::strong_count(function) == 2 && function.code.is_unloaded();
        if is_unused {
            functions.remove(&key);
            self.programs().cache.discard(&function.code.package);
            function.snapshots.discard();
        }
        is_unused
    }

    fn active_functions(&self) -> Vec<(Key, Arc<HostedFunction>)> {
        let revisions = self.resources.room.pools.revisions();
        let functions = self.functions.lock();
        revisions.into_iter().filter_map(|key| functions.get(&key).cloned().map(|function| (key, function))).collect()
    }

    fn sweep(&self) {
        let Resources { programs, room, metrics, private_cache, .. } = &*self.resources;
        let (is_overloaded, mut has_removed) = (programs.sandbox.governor().sample(), false);
        for (revision, function) in self.active_functions() {
            function.sweep(is_overloaded);
            let is_removed = function.is_retired() && self.remove_if_unused(&function);
            has_removed |= is_removed;
            let is_inactive = || is_removed || (!function.is_retired() && function.code.is_unloaded());
            room.pools.remove_if(&revision, &function.pool, is_inactive);
        }
        if has_removed {
            self.logs.lock().retain(|_, log| log.strong_count() > 0);
        }
        programs.sandbox.measure_images();
        programs.cache.trim();
        private_cache.trim();
        metrics.memory_bytes.set(room.memory.used() as i64);
        metrics.instances.set(room.instance_count().into());
    }
}
