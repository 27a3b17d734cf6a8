//! The directories that a worker keeps, within one bound: packages, programs, snapshots and builders' downloads.
//!
//! A directory that an earlier process left is checked against its seal before use, and filled again if it differs.
//! So nothing here needs to be synced to disk.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::Mutex;
use scission_model::Result;

use super::{
    index::{Index, Lease, Priority},
    scratch::Scratch,
    seal::{self, Seal},
};
use crate::blocking::blocking;

pub struct Cache {
    scratch: Scratch,
    max_bytes: u64,
    index: Mutex<Index>,
}

impl Cache {
    pub fn new(scratch: Scratch, max_bytes: u64) -> Arc<Self> {
        Arc::new(Self { scratch, max_bytes, index: Mutex::default() })
    }

    /// Indexes the directories that an earlier process left at `root/SCOPE/NAME`, and deletes those that `keep` refuses.
    pub(crate) fn adopt(&self, root: &Path, priority: Priority, keep: impl Fn(&str, &str) -> bool) -> io::Result<()> {
        fs::create_dir_all(root)?;
        for scope in fs::read_dir(root)?.flatten() {
            let paths = fs::read_dir(scope.path()).into_iter().flatten().flatten();
            let mut directories: Vec<_> = paths.map(|entry| entry.path().with_extension("")).collect();
            directories.sort();
            directories.dedup();
            for directory in directories {
                let name = directory.file_name().unwrap_or_default().to_string_lossy();
                match Seal::read(&directory).filter(|_| keep(&scope.file_name().to_string_lossy(), &name)) {
                    Some(seal) => self.index.lock().record(&directory, seal.bytes, priority).is_inherited = true,
                    None => self.remove(&directory),
                }
            }
        }
        Ok(())
    }

    pub(crate) fn lease(&self, path: &Path) -> Lease {
        self.index.lock().lease(path)
    }

    /// The directory's size in bytes, or 0 if it is not cached.
    pub(crate) fn size_of(&self, path: &Path) -> u64 {
        self.index.lock().get(path).map_or(0, |entry| entry.bytes)
    }

    /// Returns a lease on the directory, if it is cached and intact.
    pub(crate) async fn find(&self, path: &Path) -> Option<Lease> {
        let lease = (self.size_of(path) > 0).then(|| self.lease(path))?;
        let mut is_intact = lease.is_intact.lock().await;
        *is_intact = *is_intact || matches_seal(path).await.ok()?;
        is_intact.then(|| lease.clone())
    }

    /// Returns a lease on the directory. Unless it is cached and intact, `fill` is first given an empty one to fill.
    pub(crate) async fn provide<F: Future<Output = Result<()>>>(
        &self,
        path: &Path,
        priority: Priority,
        fill: impl FnOnce(PathBuf) -> F,
    ) -> Result<Lease> {
        let lease = self.lease(path);
        let mut is_intact = lease.is_intact.lock().await;
        if !*is_intact && !matches_seal(path).await? {
            self.remove(path);
            let unpacked = self.scratch.directory()?;
            fill(unpacked.path().into()).await?;
            let (seal, unpacked) = blocking(move || Ok((Seal::of_tree(unpacked.path())?, unpacked))).await?;
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::rename(unpacked.path(), path)?;
            self.record(&lease, priority, &seal)?;
        }
        *is_intact = true;
        drop(is_intact);
        Ok(lease)
    }

    /// Seals a leased directory, and evicts others to make room for it.
    pub(crate) fn record(&self, lease: &Lease, priority: Priority, seal: &Seal) -> io::Result<()> {
        self.index.lock().record(&lease.path, seal.bytes, priority);
        self.trim();
        seal.write(&lease.path)
    }

    /// Evicts directories until the cache is within its bound, or only leased ones remain.
    pub(crate) fn trim(&self) {
        let mut index = self.index.lock();
        while let Some(path) = index.next_to_evict(self.max_bytes) {
            index.forget(&path);
            self.remove(&path);
        }
    }

    /// Deletes a suspect directory that has no digest to check, if an earlier process left it. Returns whether it did.
    pub(crate) fn discard_if_inherited(&self, path: &Path) -> bool {
        let is_inherited = self.index.lock().get(path).is_some_and(|entry| entry.is_inherited);
        is_inherited && self.discard(path)
    }

    /// Deletes the directory, unless it is in use. Returns whether it did.
    pub(crate) fn discard(&self, path: &Path) -> bool {
        let mut index = self.index.lock();
        let is_unused = index.get(path).is_none_or(|entry| !entry.is_leased());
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
    let is_intact = blocking(move || Ok(Seal::of_tree(&directory).is_ok_and(|found| found == seal))).await?;
    if !is_intact {
        tracing::warn!("{} is damaged, and will be made again", path.display());
    }
    Ok(is_intact)
}
