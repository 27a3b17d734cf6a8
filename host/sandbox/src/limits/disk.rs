//! A guest's disk quota. Every write is charged in full, and deleting refunds nothing. When the charges pass the limit,
//! the guest's directories are measured, and it is stopped only if they really are too large.

use std::{
    fs::{self, File},
    io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::{Arc, Weak},
};

use parking_lot::Mutex;
use scission_model::MIB;

use crate::error::GuestError;

/// What a file, directory or link costs, however small.
pub(crate) const ENTRY_BYTES: u64 = 4096;
/// A guest near its limit is measured again after writing 1/16 of the limit, so it can pass the limit by that much.
const SLACK_PARTS: u64 = 16;

pub struct DiskQuota {
    directories: Vec<PathBuf>,
    bytes: u64,
    /// The flag that changes it, for messages.
    setting: &'static str,
    state: Mutex<State>,
}

struct State {
    /// What may still be charged before the next measuring.
    credit: u64,
    was_charged: bool,
    /// Open files, which take space even after they are deleted.
    open: Vec<Weak<File>>,
}

impl DiskQuota {
    pub fn new(directories: Vec<PathBuf>, bytes: u64, setting: &'static str) -> Arc<Self> {
        Arc::new(Self {
            directories,
            bytes,
            setting,
            state: Mutex::new(State { credit: bytes, was_charged: false, open: Vec::new() }),
        })
    }

    pub(crate) fn watch(&self, file: &Arc<File>) {
        let open = &mut self.state.lock().open;
        open.retain(|other| other.strong_count() > 0);
        open.push(Arc::downgrade(file));
    }

    pub(crate) fn was_charged(&self) -> bool {
        self.state.lock().was_charged
    }

    pub(crate) fn charge(&self, bytes: u64) -> Result<(), GuestError> {
        let mut state = self.state.lock();
        state.was_charged |= bytes > 0;
        if let Some(credit) = state.credit.checked_sub(bytes) {
            state.credit = credit;
            return Ok(());
        }
        let open = state.open.iter().filter_map(|file| file.upgrade()?.metadata().ok());
        let nameless = open.filter(|file| file.nlink() == 0).map(|file| file.len());
        let used = self
            .directories
            .iter()
            .map(|root| size_of_tree(root, self.bytes))
            .chain(nameless)
            .fold(0, u64::saturating_add);
        if used > self.bytes {
            let (mebibytes, setting) = (self.bytes / MIB, self.setting);
            return Err(GuestError::OverLimit(
                "disk",
                format!("the program passed its disk limit of {mebibytes} MiB; the operator sets this with {setting}"),
            ));
        }
        state.credit = (self.bytes - used).max(self.bytes / SLACK_PARTS);
        Ok(())
    }
}

/// Stops counting past `most`, and follows no link. A directory too deep to read counts as infinitely large.
pub fn size_of_tree(root: &Path, most: u64) -> u64 {
    let (mut total, mut pending) = (0u64, vec![root.to_owned()]);
    // Another build may be changing the same cache.
    let unreadable = |error: io::Error| if error.kind() == io::ErrorKind::NotFound { 0 } else { u64::MAX };
    while let Some(directory) = pending.pop().filter(|_| total <= most) {
        let entries = fs::read_dir(directory).map_err(|error| total = total.saturating_add(unreadable(error)));
        for entry in entries.into_iter().flatten().flatten() {
            let metadata = entry.metadata();
            pending.extend(metadata.as_ref().is_ok_and(fs::Metadata::is_dir).then(|| entry.path()));
            total = total.saturating_add(metadata.map_or_else(unreadable, |metadata| metadata.len().max(ENTRY_BYTES)));
        }
    }
    total
}
