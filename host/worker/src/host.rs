//! The function host: the revisions that this worker has been given, and the one budget that
//! their instances share.

use std::{
    collections::{HashMap, HashSet},
    fs, io,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock, Weak},
    time::Duration,
};

use parking_lot::Mutex;
use prometheus_client::registry::Registry;
use scission_api::Platform;
use scission_model::{Error, Failure, Key, LogLine, Result, Revision, wire::Usage};
use scission_sandbox::{GuestError, MemoryBudget};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Instant, sleep},
};

use crate::{HostedFunction, Programs, Scratch, logs::FunctionLog, metrics::Metrics};

/// Idle timeouts are whole seconds.
const SWEEP_INTERVAL: Duration = Duration::from_millis(500);
/// How long a request waits for room before it is refused.
pub(crate) const QUEUE_PATIENCE: Duration = Duration::from_secs(1);
const ROOM_POLL: Duration = Duration::from_millis(5);

#[derive(Debug, Clone, Copy)]
pub struct Capacity {
    pub instances: u32,
    pub memory_bytes: u64,
}

pub struct FunctionHost {
    pub(crate) programs: Arc<Programs>,
    /// Holds each revision's unpacked package.
    directory: PathBuf,
    pub(crate) memory: Arc<MemoryBudget>,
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
        metrics: &mut Registry,
    ) -> Arc<Self> {
        let host = Arc::new(Self {
            programs,
            directory,
            memory: MemoryBudget::new(capacity.memory_bytes),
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
        }
    }

    pub(crate) fn find(&self, revision: &Key) -> Option<Arc<HostedFunction>> {
        self.functions.lock().get(revision).cloned()
    }

    pub(crate) fn usage(&self) -> Usage {
        let slots = 1.0 - self.slots.available_permits() as f64 / f64::from(self.capacity.instances);
        let mut busy_micros = std::collections::BTreeMap::new();
        for function in self.snapshot() {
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

    /// Deletes the unpacked packages of all other revisions.
    pub fn clear_disk_except(&self, revisions: &HashSet<String>) -> io::Result<()> {
        remove_unless(&self.directory, |namespace, name| revisions.contains(&format!("{namespace}/{name}")))
    }

    fn package_directory(&self, revision: &Key) -> PathBuf {
        self.directory.join(&*revision.namespace).join(&*revision.name)
    }

    /// Room for one more instance: from what is free, then from idle instances, then by waiting.
    pub(crate) async fn reserve(&self) -> Result<OwnedSemaphorePermit, GuestError> {
        let deadline = Instant::now() + QUEUE_PATIENCE;
        loop {
            if let (true, Ok(slot)) = (self.memory.has_room_to_start(), self.slots.clone().try_acquire_owned()) {
                return Ok(slot);
            }
            if Instant::now() > deadline {
                return Err(GuestError::NoRoom);
            }
            let functions = self.snapshot();
            match functions
                .iter()
                .filter_map(|function| Some((function.idle_since()?, function)))
                .min_by_key(|(since, _)| *since)
            {
                Some((since, longest_idle)) => longest_idle.evict_idle(since),
                None => sleep(ROOM_POLL).await,
            }
        }
    }

    fn snapshot(&self) -> Vec<Arc<HostedFunction>> {
        self.functions.lock().values().cloned().collect()
    }

    fn sweep(&self) {
        self.snapshot().iter().for_each(|function| function.sweep());
        let mut removed = Vec::new();
        // Under the lock, so that the revision cannot be taken on again in between.
        self.functions.lock().retain(|key, function| {
            let unused = function.is_retired() && Arc::strong_count(function) == 1;
            if unused {
                removed.push((function.clone(), self.programs.fetcher.scratch.take(&self.package_directory(key))));
            }
            !unused
        });
        if !std::mem::take(&mut removed).is_empty() {
            self.logs.lock().retain(|_, log| log.strong_count() > 0);
        }
        self.metrics.memory_bytes.set(self.memory.used() as i64);
        self.metrics.instances.set(i64::from(self.capacity.instances) - self.slots.available_permits() as i64);
    }
}

/// Prunes a directory that has two levels: a scope, then a name.
pub(crate) fn remove_unless(root: &Path, keep: impl Fn(&str, &str) -> bool) -> io::Result<()> {
    fs::create_dir_all(root)?;
    for scope in fs::read_dir(root)? {
        let scope = scope?;
        for entry in fs::read_dir(scope.path()).into_iter().flatten() {
            let entry = entry?;
            if !keep(&scope.file_name().to_string_lossy(), &entry.file_name().to_string_lossy()) {
                fs::remove_dir_all(entry.path())?;
            }
        }
    }
    Ok(())
}
