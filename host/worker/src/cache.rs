//! The directories that a worker keeps: packages, programs and builders' downloads. They share one bound,
//! past which those unused for longest go. What an earlier process unpacked is checked against its seal
//! before it is used, and made again if it differs; so nothing here need be synced to the disk.

use std::{
    collections::HashMap,
    fs, io,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;
use scission_model::Result;

use crate::{
    Scratch, blocking,
    seal::{self, Seal},
};

pub struct Cache {
    scratch: Scratch,
    max_bytes: u64,
    entries: Mutex<HashMap<PathBuf, Arc<Entry>>>,
    uses: AtomicU64,
}

#[derive(Default)]
struct Entry {
    bytes: AtomicU64,
    /// The cache's count of uses, at this one's latest.
    used: AtomicU64,
    /// An earlier process left it.
    is_inherited: bool,
    /// Locked while it is checked or made.
    is_sound: tokio::sync::Mutex<bool>,
}

/// Its directory stays while anyone holds one.
#[derive(Clone)]
pub(crate) struct Lease(Arc<Entry>);

impl Cache {
    pub fn new(scratch: Scratch, max_bytes: u64) -> Arc<Self> {
        Arc::new(Self { scratch, max_bytes, entries: Mutex::default(), uses: AtomicU64::new(0) })
    }

    /// Takes on what an earlier process left in a root of two levels, a scope and then a name; or deletes it.
    pub(crate) fn adopt(&self, root: &Path, keep: impl Fn(&str, &str) -> bool) -> io::Result<()> {
        fs::create_dir_all(root)?;
        for scope in fs::read_dir(root)?.flatten() {
            for path in fs::read_dir(scope.path()).into_iter().flatten().flatten().map(|entry| entry.path()) {
                let (name, directory) =
                    (path.file_stem().unwrap_or_default().to_string_lossy(), path.with_extension(""));
                match Seal::read(&directory).filter(|_| keep(&scope.file_name().to_string_lossy(), &name)) {
                    Some(seal) if path == directory => {
                        let entry = Entry { bytes: seal.bytes.into(), is_inherited: true, ..Entry::default() };
                        self.entries.lock().insert(directory, entry.into());
                    }
                    Some(_) => {}
                    None => self.remove(&directory),
                }
            }
        }
        Ok(())
    }

    pub(crate) fn lease(&self, path: &Path) -> Lease {
        let entry = self.entries.lock().entry(path.into()).or_default().clone();
        entry.used.store(self.uses.fetch_add(1, Relaxed), Relaxed);
        Lease(entry)
    }

    /// Checks the directory now, so that its first use need not.
    pub(crate) async fn check(&self, path: &Path) -> Result<()> {
        let lease = self.lease(path);
        let mut is_sound = lease.0.is_sound.lock().await;
        *is_sound = *is_sound || matches_seal(path).await?;
        Ok(())
    }

    /// `fill` gets an empty directory, unless the one at the path is sound.
    pub(crate) async fn provide<F: Future<Output = Result<()>>>(
        &self,
        path: &Path,
        fill: impl FnOnce(PathBuf) -> F,
    ) -> Result<Lease> {
        let lease = self.lease(path);
        let mut is_sound = lease.0.is_sound.lock().await;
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
    pub(crate) fn record(&self, path: &Path, lease: &Lease, seal: &Seal) -> io::Result<()> {
        lease.0.bytes.store(seal.bytes, Relaxed);
        self.trim();
        seal.write(path)
    }

    pub(crate) fn trim(&self) {
        let mut entries = self.entries.lock();
        let mut total: u64 = entries.values().map(|entry| entry.bytes.load(Relaxed)).sum();
        while total > self.max_bytes {
            let unused = entries.iter().filter(|(_, entry)| Arc::strong_count(entry) == 1);
            let Some(oldest) = unused.min_by_key(|(_, entry)| entry.used.load(Relaxed)).map(|(path, _)| path.clone())
            else {
                break;
            };
            total -= entries.remove(&oldest).map_or(0, |entry| entry.bytes.load(Relaxed));
            self.remove(&oldest);
        }
    }

    /// For a directory that has no digest to check. Returns whether it was deleted.
    pub(crate) fn discard_if_inherited(&self, path: &Path) -> bool {
        let is_inherited = self.entries.lock().get(path).is_some_and(|entry| entry.is_inherited);
        is_inherited && self.discard(path)
    }

    /// Deletes the directory, unless it is in use. Returns whether it did.
    pub(crate) fn discard(&self, path: &Path) -> bool {
        let mut entries = self.entries.lock();
        let is_unused = entries.get(path).is_none_or(|entry| Arc::strong_count(entry) == 1);
        if is_unused {
            entries.remove(path);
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
