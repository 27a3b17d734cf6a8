//! Temporary files and directories. They share a file system with the caches, so that finished
//! work gets its place by a rename, and a crash leaves nothing half-written in use.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use scission_sandbox::system;
use tempfile::TempDir;

/// Each costs a wait for the disk. Past this, it is quicker to flush others' writes too, and wait once.
const MOST_FILES_SYNCED_SINGLY: usize = 64;

#[derive(Clone)]
pub struct Scratch(Arc<Path>);

impl Scratch {
    /// Clears what an earlier process left there.
    pub fn reset(path: PathBuf) -> io::Result<Self> {
        if path.exists() {
            fs::remove_dir_all(&path)?;
        }
        fs::create_dir_all(&path)?;
        Ok(Self(path.into()))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn directory(&self) -> io::Result<TempDir> {
        tempfile::tempdir_in(&self.0)
    }

    pub fn file(&self) -> io::Result<fs::File> {
        tempfile::tempfile_in(&self.0)
    }

    /// Takes a directory out of its place at once. It is deleted when the result is dropped.
    pub fn take(&self, path: &Path) -> Option<TempDir> {
        let bin = self.directory().ok()?;
        fs::rename(path, bin.path().join("taken")).ok().map(|()| bin)
    }
}

/// Gives a finished directory its name. Another task may have finished the same work first.
pub(crate) fn install(finished: TempDir, path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    sync_tree(finished.path())?;
    fs::rename(finished.path(), path).or_else(|error| if path.is_dir() { Ok(()) } else { Err(error) })
}

/// Without this, a power cut could leave the name in place and the files empty.
fn sync_tree(root: &Path) -> io::Result<()> {
    let (mut files, mut directories) = (Vec::new(), vec![root.to_owned()]);
    while let Some(directory) = directories.pop() {
        for entry in fs::read_dir(directory)? {
            let entry = entry?;
            match entry.file_type()? {
                kind if kind.is_dir() => directories.push(entry.path()),
                kind if kind.is_file() => files.push(entry.path()),
                _ => {}
            }
        }
    }
    if files.len() > MOST_FILES_SYNCED_SINGLY && system::sync_file_system(root)? {
        return Ok(());
    }
    files.iter().try_for_each(|file| fs::File::open(file)?.sync_data())
}
