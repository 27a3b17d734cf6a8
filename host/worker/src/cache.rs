//! The directories that a worker keeps: packages, programs, snapshots and builders' downloads. They share one
//! bound, past which snapshots go, and then those unused for longest. What an earlier process unpacked is checked against its seal
//! before it is used, and made again if it differs; so nothing here need be synced to the disk.

use std::{
    collections::{BTreeMap, HashMap},
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::Mutex;
use scission_model::Result;

use crate::{
    Scratch, blocking,
    seal::{self, Seal},
};

/// The name of a root whose directories only save time.
pub(crate) const SNAPSHOTS: &str = "snapshots";

pub struct Cache {
    scratch: Scratch,
    max_bytes: u64,
    index: Mutex<Index>,
}

/// Whether it is more than a snapshot, and the count of all uses at its latest.
type Rank = (bool, u64);

#[derive(Default)]
struct Index {
    entries: HashMap<Arc<Path>, Entry>,
    /// The first is the first to go.
    ranks: BTreeMap<Rank, Arc<Path>>,
    uses: u64,
    bytes: u64,
}

#[derive(Default)]
struct Entry {
    bytes: u64,
    rank: Rank,
    /// An earlier process left it.
    is_inherited: bool,
    lease: Lease,
}

/// Its directory stays while anyone holds one. It says whether that is sound, and is locked while that is checked or made.
#[derive(Clone, Default)]
pub(crate) struct Lease(Arc<tokio::sync::Mutex<bool>>);

impl Entry {
    fn is_unused(&self) -> bool {
        Arc::strong_count(&self.lease.0) == 1
    }
}

impl Index {
    fn touch(&mut self, path: &Path) -> &mut Entry {
        let path =
            self.entries.get(path).and_then(|entry| self.ranks.remove(&entry.rank)).unwrap_or_else(|| path.into());
        self.uses += 1;
        let rank = (path.iter().nth_back(2).is_none_or(|root| root != SNAPSHOTS), self.uses);
        self.ranks.insert(rank, path.clone());
        let entry = self.entries.entry(path).or_default();
        entry.rank = rank;
        entry
    }

    fn resize(&mut self, path: &Path, bytes: u64) -> &mut Entry {
        self.bytes = self.bytes + bytes - self.entries.get(path).map_or(0, |entry| entry.bytes);
        let entry = self.touch(path);
        entry.bytes = bytes;
        entry
    }

    fn forget(&mut self, path: &Path) {
        if let Some(entry) = self.entries.remove(path) {
            self.ranks.remove(&entry.rank);
            self.bytes -= entry.bytes;
        }
    }
}

impl Cache {
    pub fn new(scratch: Scratch, max_bytes: u64) -> Arc<Self> {
        Arc::new(Self { scratch, max_bytes, index: Mutex::default() })
    }

    /// Takes on what an earlier process left in a root of two levels, a scope and then a name; or deletes it.
    pub(crate) fn adopt(&self, root: &Path, keep: impl Fn(&str, &str) -> bool) -> io::Result<()> {
        fs::create_dir_all(root)?;
        for scope in fs::read_dir(root)?.flatten() {
            let paths = fs::read_dir(scope.path()).into_iter().flatten().flatten();
            let mut directories: Vec<_> = paths.map(|entry| entry.path().with_extension("")).collect();
            directories.sort();
            directories.dedup();
            for directory in directories {
                let name = directory.file_name().unwrap_or_default().to_string_lossy();
                match Seal::read(&directory).filter(|_| keep(&scope.file_name().to_string_lossy(), &name)) {
                    Some(seal) => self.index.lock().resize(&directory, seal.bytes).is_inherited = true,
                    None => self.remove(&directory),
                }
            }
        }
        Ok(())
    }

    pub(crate) fn lease(&self, path: &Path) -> Lease {
        self.index.lock().touch(path).lease.clone()
    }

    /// What the directory takes, or 0 if there is none.
    pub(crate) fn size_of(&self, path: &Path) -> u64 {
        self.index.lock().entries.get(path).map_or(0, |entry| entry.bytes)
    }

    /// A lease on the directory, if it is there and sound.
    pub(crate) async fn find(&self, path: &Path) -> Option<Lease> {
        let lease = (self.size_of(path) > 0).then(|| self.lease(path))?;
        let mut is_sound = lease.0.lock().await;
        *is_sound = *is_sound || matches_seal(path).await.ok()?;
        is_sound.then(|| lease.clone())
    }

    /// `fill` gets an empty directory, unless the one at the path is sound.
    pub(crate) async fn provide<F: Future<Output = Result<()>>>(
        &self,
        path: &Path,
        fill: impl FnOnce(PathBuf) -> F,
    ) -> Result<Lease> {
        let lease = self.lease(path);
        let mut is_sound = lease.0.lock().await;
        if !*is_sound && !matches_seal(path).await? {
            self.remove(path);
            let unpacked = self.scratch.directory()?;
            fill(unpacked.path().into()).await?;
            let (seal, unpacked) = blocking(move || Ok((Seal::of_tree(unpacked.path())?, unpacked))).await?;
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::rename(unpacked.path(), path)?;
            self.record(path, &lease, &seal)?;
        }
        *is_sound = true;
        drop(is_sound);
        Ok(lease)
    }

    /// Notes a directory's size, and makes room for it.
    pub(crate) fn record(&self, path: &Path, _held: &Lease, seal: &Seal) -> io::Result<()> {
        self.index.lock().resize(path, seal.bytes);
        self.trim();
        seal.write(path)
    }

    pub(crate) fn trim(&self) {
        let mut index = self.index.lock();
        while index.bytes > self.max_bytes {
            let Some(first) = index.ranks.values().find(|path| index.entries[*path].is_unused()).cloned() else {
                break;
            };
            index.forget(&first);
            self.remove(&first);
        }
    }

    /// For a directory that has no digest to check. Returns whether it was deleted.
    pub(crate) fn discard_if_inherited(&self, path: &Path) -> bool {
        let is_inherited = self.index.lock().entries.get(path).is_some_and(|entry| entry.is_inherited);
        is_inherited && self.discard(path)
    }

    /// Deletes the directory, unless it is in use. Returns whether it did.
    pub(crate) fn discard(&self, path: &Path) -> bool {
        let mut index = self.index.lock();
        let is_unused = index.entries.get(path).is_none_or(Entry::is_unused);
        if is_unused {
            index.forget(path);
            self.remove(path);
        }
        is_unused
    }

    fn remove(&self, path: &Path) {
        let _ = fs::remove_file(seal::path_of(path));
        self.scratch.discard(path);
    }
}

async fn matches_seal(path: &Path) -> Result<bool> {
    let Some(seal) = Seal::read(path) else { return Ok(false) };
    let directory = path.to_owned();
    let is_sound = blocking(move || Ok(Seal::of_tree(&directory).is_ok_and(|found| found == seal))).await?;
    if !is_sound {
        tracing::warn!("{} is damaged, and will be made again", path.display());
    }
    Ok(is_sound)
}
