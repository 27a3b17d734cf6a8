//! A revision's snapshot on this worker. Its file is named for the loader's code and the function's secrets and config
//! maps, so it is not found after either changes. Without a snapshot, an instance loads the function itself.

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;
use scission_model::{Digest, Error, MIB, Result};
use scission_sandbox::{Capture, GuestError, Instance, ServerProgram, Setup, Snapshot, system};
use tokio::sync::Semaphore;

use super::{configuration::Files, logs::FunctionLog};
use crate::{
    blocking::blocking,
    cache::{Cache, Lease, Priority},
};

/// Limits the snapshots being written at once, since each takes a few times its function's memory.
static WRITERS: Semaphore = Semaphore::const_new(2);
/// A file system in memory may be small. Snapshots leave this much of it for secrets, which functions cannot do without.
const SPARE_BYTES: u64 = 16 * MIB;

pub(crate) struct Snapshots {
    cache: Arc<Cache>,
    directory: PathBuf,
    log: Arc<FunctionLog>,
    opened: Mutex<Option<Arc<Opened>>>,
    /// Locked while a snapshot is being taken and written.
    writing: Arc<tokio::sync::Mutex<()>>,
    finished_writes: Arc<AtomicU64>,
    /// False if the function may have no snapshot, or once an attempt has shown that it can have none.
    is_enabled: AtomicBool,
}

struct Opened {
    name: SnapshotName,
    snapshot: Snapshot,
    _lease: Lease,
}

/// The digests of the code and of the configuration.
type SnapshotName = (Digest, Option<Digest>);

fn file_name((code, configuration): SnapshotName) -> String {
    format!("{code}-{}", configuration.map(String::from).unwrap_or_default())
}

fn check_room_is_left(directory: &Path) -> Result<()> {
    match system::is_in_memory(directory) && system::free_disk_bytes(directory)? < SPARE_BYTES {
        true => Err(Error::unavailable("the snapshot would leave too little room for secrets; enlarge the tmpfs")),
        false => Ok(()),
    }
}

impl Snapshots {
    pub fn new(cache: Arc<Cache>, directory: PathBuf, log: Arc<FunctionLog>, is_enabled: bool) -> Self {
        Self {
            cache,
            directory,
            log,
            opened: Mutex::default(),
            writing: Arc::default(),
            finished_writes: Arc::default(),
            is_enabled: is_enabled.into(),
        }
    }

    /// Resumes an instance from the snapshot or, if there is none, starts one and takes a snapshot of it. Also returns
    /// whether it was resumed. While other snapshots are being written, only a load check waits to take its own.
    pub async fn start(
        &self,
        program: &ServerProgram,
        setup: Setup,
        entry_point: &str,
        files: Option<&Files>,
        is_check: bool,
    ) -> Result<(Instance, bool), GuestError> {
        if let Some(why) = program.snapshot_failure().filter(|_| self.is_enabled.load(Relaxed)) {
            self.give_up(format_args!("{why}"));
        }
        let Some(code) = program.snapshot_identity().filter(|_| self.is_enabled.load(Relaxed)) else {
            return Ok((program.start(setup, entry_point).await?, false));
        };
        let (name, writes_seen) = ((code, files.map(|files| files.digest)), self.finished_writes.load(Relaxed));
        if let Some(opened) = self.open(program, name).await {
            match program.resume(&opened.snapshot, &setup).await {
                Ok(instance) => return Ok((instance, true)),
                Err(error @ (GuestError::NoRoom(_) | GuestError::Platform(_))) => return Err(error),
                Err(error) => self.give_up(format_args!("resuming failed: {error}")),
            }
            drop(opened);
            self.discard();
        }
        let mut instance = program.start(setup, entry_point).await?;
        Box::pin(self.take(program, &mut instance, name, writes_seen, is_check)).await?;
        Ok((instance, false))
    }

    async fn open(&self, program: &ServerProgram, name: SnapshotName) -> Option<Arc<Opened>> {
        if let Some(opened) = self.opened.lock().as_ref().filter(|opened| opened.name == name) {
            return Some(opened.clone());
        }
        let lease = self.cache.find(&self.directory).await?;
        let snapshot = program.open_snapshot(&self.directory.join(file_name(name))).ok()?;
        Some(self.opened.lock().insert(Arc::new(Opened { name, snapshot, _lease: lease })).clone())
    }

    async fn take(
        &self,
        program: &ServerProgram,
        instance: &mut Instance,
        name: SnapshotName,
        writes_seen: u64,
        is_check: bool,
    ) -> Result<(), GuestError> {
        let Ok(writing) = self.writing.clone().try_lock_owned() else { return Ok(()) };
        let permit = if is_check { WRITERS.acquire().await.ok() } else { WRITERS.try_acquire().ok() };
        if permit.is_none() || !self.is_enabled.load(Relaxed) {
            return Ok(());
        }
        // Another instance may have written one while this one loaded.
        if self.finished_writes.load(Relaxed) != writes_seen && self.open(program, name).await.is_some() {
            return Ok(());
        }
        let image = match program.capture(instance).await? {
            Capture::Taken(image) => image,
            Capture::Declined => {
                self.is_enabled.store(false, Relaxed);
                return Ok(());
            }
            Capture::RuledOut(why) => {
                self.give_up(format_args!("loading {why}"));
                return Ok(());
            }
        };
        self.discard();
        let (cache, directory, writes) = (self.cache.clone(), self.directory.clone(), self.finished_writes.clone());
        tokio::spawn(async move {
            let write = |into: PathBuf| {
                blocking(move || image.write(&into.join(file_name(name))).and_then(|()| check_room_is_left(&into)))
            };
            if let Err(error) = cache.provide(&directory, Priority::Low, write).await {
                tracing::warn!("cannot write {}: {error:#}", directory.display());
            }
            writes.fetch_add(1, Relaxed);
            drop((permit, writing));
        });
        Ok(())
    }

    /// Waits for a snapshot that is being written, and returns whether there is one.
    pub async fn exists_once_written(&self) -> bool {
        drop(self.writing.lock().await);
        self.cache.size_of(&self.directory) > 0
    }

    pub fn is_being_written(&self) -> bool {
        self.writing.try_lock().is_err()
    }

    fn give_up(&self, why: std::fmt::Arguments<'_>) {
        self.is_enabled.store(false, Relaxed);
        self.log.note(&format!("the function has no snapshot, so each instance loads it afresh: {why}"));
    }

    /// Unmaps the file, without deleting it.
    pub fn close(&self) {
        self.opened.lock().take();
    }

    pub fn discard(&self) {
        self.close();
        self.cache.discard(&self.directory);
    }
}
