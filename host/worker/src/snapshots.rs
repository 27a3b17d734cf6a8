//! A revision's snapshot on this worker. It is named for its loader's code and the function's secrets and
//! config maps, so a change of either finds none. Without one, an instance starts the ordinary way.

use std::{
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;
use scission_model::{Digest, Result};
use scission_sandbox::{GuestError, Instance, ServerProgram, Setup, Snapshot};
use tokio::sync::Semaphore;

use crate::{Cache, blocking, cache::Lease, configuration::Files, logs::FunctionLog};

/// Each takes a few times the function's memory while it is written.
static WRITERS: Semaphore = Semaphore::const_new(2);

pub(crate) struct Snapshots {
    cache: Arc<Cache>,
    directory: PathBuf,
    log: Arc<FunctionLog>,
    opened: Mutex<Option<Arc<Opened>>>,
    /// Held while one is taken and written.
    writing: Arc<tokio::sync::Mutex<()>>,
    /// It has been tried, and is not tried again.
    is_hopeless: AtomicBool,
}

struct Opened {
    name: Name,
    snapshot: Snapshot,
    _lease: Lease,
}

/// The digests of the code and of the configuration.
type Name = (Digest, Option<Digest>);

fn file_name((code, configuration): Name) -> String {
    format!("{code}-{}", configuration.map(String::from).unwrap_or_default())
}

impl Snapshots {
    pub fn new(cache: Arc<Cache>, directory: PathBuf, log: Arc<FunctionLog>) -> Self {
        Self { cache, directory, log, opened: Mutex::default(), writing: Arc::default(), is_hopeless: false.into() }
    }

    /// An instance from the snapshot; or an ordinary one, of which a snapshot is then taken. Also returns
    /// whether it was resumed. Only a load check waits for its turn to take one.
    pub async fn start(
        &self,
        program: &ServerProgram,
        setup: Setup,
        entry_point: &str,
        files: Option<&Files>,
        is_check: bool,
    ) -> Result<(Instance, bool), GuestError> {
        let Some(code) = program.snapshot_identity().filter(|_| !self.is_hopeless.load(Relaxed)) else {
            return Ok((program.start(setup, entry_point).await?, false));
        };
        let name = (code, files.map(|files| files.digest));
        if let Some(opened) = self.open(program, name).await {
            match program.resume(&opened.snapshot, &setup).await {
                Ok(instance) => return Ok((instance, true)),
                Err(error @ (GuestError::NoRoom(_) | GuestError::Platform(_))) => return Err(error),
                Err(error) => self.give_up(Some(format!("resuming failed: {error}"))),
            }
            drop(opened);
            self.discard();
        }
        let mut instance = program.start(setup, entry_point).await?;
        Box::pin(self.take(program, &mut instance, name, is_check)).await?;
        Ok((instance, false))
    }

    async fn open(&self, program: &ServerProgram, name: Name) -> Option<Arc<Opened>> {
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
        name: Name,
        is_check: bool,
    ) -> Result<(), GuestError> {
        let Ok(alone) = self.writing.clone().try_lock_owned() else { return Ok(()) };
        let turn = if is_check { WRITERS.acquire().await.ok() } else { WRITERS.try_acquire().ok() };
        // Another instance may have been quicker.
        if turn.is_none() || self.is_hopeless.load(Relaxed) || self.open(program, name).await.is_some() {
            return Ok(());
        }
        let image = match program.capture(instance).await? {
            Ok(image) => image,
            Err(why) => {
                self.give_up(why.map(|why| format!("loading {why}")));
                return Ok(());
            }
        };
        self.discard();
        let (cache, directory) = (self.cache.clone(), self.directory.clone());
        tokio::spawn(async move {
            let write = |into: PathBuf| blocking(move || image.write(&into.join(file_name(name))));
            if let Err(error) = cache.provide(&directory, write).await {
                tracing::warn!("cannot write {}: {error}", directory.display());
            }
            drop((turn, alone));
        });
        Ok(())
    }

    /// Waits for one that is being written, and returns whether there is one.
    pub async fn settled(&self) -> bool {
        drop(self.writing.lock().await);
        self.cache.size_of(&self.directory) > 0
    }

    pub fn is_being_written(&self) -> bool {
        self.writing.try_lock().is_err()
    }

    fn give_up(&self, why: Option<String>) {
        self.is_hopeless.store(true, Relaxed);
        why.inspect(|why| self.log.note(&format!("it has no snapshot, so each instance loads it afresh: {why}")));
    }

    /// Unmaps the file, which stays.
    pub fn close(&self) {
        self.opened.lock().take();
    }

    pub fn discard(&self) {
        self.close();
        self.cache.discard(&self.directory);
    }
}
