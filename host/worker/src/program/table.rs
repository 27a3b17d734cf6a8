//! The programs that are in memory, so that all who use one share a single copy.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};

use parking_lot::Mutex;
use scission_model::{Error, Name, Result};
use scission_sandbox::Tier;
use tokio::sync::OnceCell;

use crate::cache::Lease;

/// A program, and the files that it sees at `/env`.
pub(crate) struct Loaded<P> {
    pub program: P,
    /// The file that it was compiled from.
    pub(super) module: PathBuf,
    pub files: Option<PathBuf>,
    pub registry_kinds: Vec<Name>,
    pub signatures: Vec<Name>,
    pub(super) _lease: Option<Lease>,
}

impl<P> Loaded<P> {
    /// Another program, with the same files.
    pub(super) fn with_program(&self, program: P) -> Self {
        Self {
            program,
            module: self.module.clone(),
            files: self.files.clone(),
            registry_kinds: self.registry_kinds.clone(),
            signatures: self.signatures.clone(),
            _lease: self._lease.clone(),
        }
    }
}

pub(super) type Slot<P> = OnceCell<Loaded<P>>;

/// A program stays in memory while anyone holds one of these.
pub(crate) struct ProgramHandle<P> {
    slot: Arc<Slot<P>>,
    is_superseded: AtomicBool,
}

impl<P> ProgramHandle<P> {
    pub(super) fn new(slot: Arc<Slot<P>>) -> Self {
        Self { slot, is_superseded: AtomicBool::new(false) }
    }

    /// Marks the program as replaced by faster code, so that its instances are not reused.
    pub fn supersede(&self) {
        self.is_superseded.store(true, SeqCst);
    }

    pub fn is_superseded(&self) -> bool {
        self.is_superseded.load(SeqCst)
    }

    pub fn get(&self) -> Result<&Loaded<P>> {
        self.slot.get().ok_or_else(|| Error::internal("a program was used before it was loaded"))
    }
}

/// The programs of one kind and tier, by the directory that each was unpacked in.
pub(super) struct ProgramTable<P> {
    pub tier: Tier,
    slots: Mutex<HashMap<PathBuf, Weak<Slot<P>>>>,
    /// Built-in programs stay in memory for good.
    pinned: Mutex<HashMap<PathBuf, Arc<Slot<P>>>>,
}

impl<P> ProgramTable<P> {
    pub(super) fn new(tier: Tier) -> Self {
        Self { tier, slots: Mutex::default(), pinned: Mutex::default() }
    }

    pub(super) fn slot(&self, directory: &Path, pin: bool) -> Arc<Slot<P>> {
        if pin {
            return self.pinned.lock().entry(directory.into()).or_default().clone();
        }
        let mut slots = self.slots.lock();
        slots.retain(|_, slot| slot.strong_count() > 0);
        let slot = slots.get(directory).and_then(Weak::upgrade).unwrap_or_default();
        slots.insert(directory.into(), Arc::downgrade(&slot));
        slot
    }
}
