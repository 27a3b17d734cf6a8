//! Temporary files and directories. They share a file system with the caches, so that finished
//! work is moved into place by a rename, and a crash leaves nothing half-written in use.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

#[derive(Clone)]
pub struct Scratch(Arc<Path>);

/// A directory that is deleted when this is dropped.
pub struct Workspace(PathBuf);

impl Scratch {
    /// Clears what an earlier process left there.
    pub fn reset(path: PathBuf) -> io::Result<Self> {
        if path.exists() {
            remove_tree(&path)?;
        }
        fs::create_dir_all(&path)?;
        Ok(Self(path.into()))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn directory(&self) -> io::Result<Workspace> {
        let workspace = self.unmade_directory();
        fs::create_dir(workspace.path()).map(|()| workspace)
    }

    /// Reserves a name for a directory, without creating it.
    pub fn unmade_directory(&self) -> Workspace {
        Workspace(fresh_name_in(&self.0))
    }

    pub fn file(&self) -> io::Result<fs::File> {
        tempfile::tempfile_in(&self.0)
    }

    /// Moves a directory away at once, and deletes it in the background.
    pub fn discard(&self, path: &Path) {
        let bin = self.unmade_directory();
        let _ = fs::rename(path, bin.path());
    }
}

impl Workspace {
    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        if fs::remove_dir(&self.0).is_err_and(|error| error.kind() != io::ErrorKind::NotFound) {
            let path = std::mem::take(&mut self.0);
            match tokio::runtime::Handle::try_current() {
                Ok(runtime) => drop(runtime.spawn_blocking(move || remove_tree(&path))),
                Err(_) => drop(remove_tree(&path)),
            }
        }
    }
}

fn fresh_name_in(directory: &Path) -> PathBuf {
    directory.join(format!("{:016x}", fastrand::u64(..)))
}

/// A guest can nest directories deeper than a path can name, or a recursion can follow. So each is
/// moved up to the root before it is emptied. No link is followed.
fn remove_tree(root: &Path) -> io::Result<()> {
    let mut pending = vec![root.to_owned()];
    while let Some(directory) = pending.pop() {
        for entry in fs::read_dir(&directory)? {
            let entry = entry?;
            if !entry.file_type()?.is_dir() {
                fs::remove_file(entry.path())?;
            } else if directory == root {
                pending.push(entry.path());
            } else {
                let raised = fresh_name_in(root);
                fs::rename(entry.path(), &raised)?;
                pending.push(raised);
            }
        }
        if directory != root {
            fs::remove_dir(directory)?;
        }
    }
    fs::remove_dir(root)
}
