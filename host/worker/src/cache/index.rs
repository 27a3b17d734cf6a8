//! The cache's bookkeeping: each directory's size, who is using it, and which to evict first.

use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
    sync::Arc,
};

use tokio::sync::Mutex;

/// Every directory of a lower priority is evicted before any of a higher one.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// The directory only saves time, as a snapshot does.
    Low,
    #[default]
    Normal,
}

/// Keeps a directory from being evicted.
#[derive(Clone)]
pub struct Lease {
    pub(super) path: Arc<Path>,
    /// Whether the directory is known to be intact. It is locked while the directory is checked or filled.
    pub(super) is_intact: Arc<Mutex<bool>>,
}

/// Eviction order: lowest priority first, then least recently used.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    priority: Priority,
    last_use: u64,
}

#[derive(Default)]
pub(super) struct Entry {
    pub bytes: u64,
    /// An earlier process left the directory.
    pub is_inherited: bool,
    rank: Rank,
    is_intact: Arc<Mutex<bool>>,
}

impl Entry {
    pub fn is_leased(&self) -> bool {
        Arc::strong_count(&self.is_intact) > 1
    }
}

#[derive(Default)]
pub(super) struct Index {
    entries: HashMap<Arc<Path>, Entry>,
    by_rank: BTreeMap<Rank, Arc<Path>>,
    uses: u64,
    total_bytes: u64,
}

impl Index {
    pub fn get(&self, path: &Path) -> Option<&Entry> {
        self.entries.get(path)
    }

    /// Marks the directory as the most recently used, adding it if it is new.
    fn touch(&mut self, path: &Path, priority: Option<Priority>) -> (Arc<Path>, &mut Entry) {
        let known = self.entries.get(path).and_then(|entry| self.by_rank.remove(&entry.rank));
        let path = known.unwrap_or_else(|| path.into());
        self.uses += 1;
        let entry = self.entries.entry(path.clone()).or_default();
        entry.rank = Rank { priority: priority.unwrap_or(entry.rank.priority), last_use: self.uses };
        self.by_rank.insert(entry.rank, path.clone());
        (path, entry)
    }

    pub fn lease(&mut self, path: &Path) -> Lease {
        let (path, entry) = self.touch(path, None);
        Lease { path, is_intact: entry.is_intact.clone() }
    }

    pub fn record(&mut self, path: &Path, bytes: u64, priority: Priority) -> &mut Entry {
        self.total_bytes = self.total_bytes + bytes - self.get(path).map_or(0, |entry| entry.bytes);
        let (_, entry) = self.touch(path, Some(priority));
        entry.bytes = bytes;
        entry
    }

    pub fn forget(&mut self, path: &Path) {
        if let Some(entry) = self.entries.remove(path) {
            self.by_rank.remove(&entry.rank);
            self.total_bytes -= entry.bytes;
        }
    }

    /// Returns `None` once the total is within the bound, or if every directory is leased.
    pub fn next_to_evict(&self, max_bytes: u64) -> Option<Arc<Path>> {
        if self.total_bytes <= max_bytes {
            return None;
        }
        self.by_rank.values().find(|path| !self.entries[*path].is_leased()).cloned()
    }
}
