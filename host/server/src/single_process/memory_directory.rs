//! A private directory in memory, for the files and snapshots that hold decrypted secrets. Its server keeps it locked,
//! so one that is not locked was left by a crash.

use std::{
    fs::{self, File, Permissions},
    io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use scission_sandbox::system;
use tempfile::TempDir;

const PREFIX: &str = "scission-secrets-";

/// The directory is deleted when this is dropped.
pub struct MemoryDirectory {
    directory: TempDir,
    _lock: File,
}

/// Returns the places that may be in memory, best first.
pub fn usual_places() -> Vec<PathBuf> {
    let runtime = std::env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from).filter(|path| path.is_absolute());
    runtime.into_iter().chain(["/dev/shm".into()]).collect()
}

impl MemoryDirectory {
    /// Uses the first of the places that is in memory and writable.
    pub fn create(places: &[PathBuf]) -> Result<Self> {
        let mut in_memory = places.iter().filter(|place| system::is_in_memory(place));
        in_memory.find_map(|place| Self::create_in(&place.canonicalize().ok()?).ok()).context(
            "--secrets-key-file needs a directory in memory for functions' decrypted secrets, and neither \
             XDG_RUNTIME_DIR nor /dev/shm is a writable tmpfs; mount one, and name it in XDG_RUNTIME_DIR",
        )
    }

    fn create_in(place: &Path) -> io::Result<Self> {
        loop {
            let private = Permissions::from_mode(0o700);
            let directory = tempfile::Builder::new().prefix(PREFIX).permissions(private).tempdir_in(place)?;
            let locked = File::open(&directory).and_then(|file| file.lock().map(|()| file));
            // Until it was locked, another server that was starting could take it for abandoned.
            if directory.path().exists() {
                return Ok(Self { directory, _lock: locked? });
            }
        }
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }
}

/// Deletes the directories of servers that were killed.
pub fn remove_abandoned(places: &[PathBuf]) {
    let entries = places.iter().flat_map(fs::read_dir).flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX)) {
        // Anyone can write to /dev/shm. The dot makes this fail on a named pipe, where it would otherwise block.
        if let Ok(directory) = File::open(entry.path().join("."))
            && directory.try_lock().is_ok()
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_directories_that_no_server_holds_are_removed() {
        let place = tempfile::tempdir().unwrap();
        let held = MemoryDirectory::create_in(place.path()).unwrap();
        let [abandoned, unrelated] = [&format!("{PREFIX}old"), "other"].map(|name| place.path().join(name));
        fs::create_dir_all(abandoned.join("configuration")).unwrap();
        fs::create_dir(&unrelated).unwrap();
        remove_abandoned(&[place.path().into()]);
        assert_eq!([held.path(), &abandoned, &unrelated].map(Path::exists), [true, false, true]);
        assert_eq!(held.path().metadata().unwrap().permissions().mode() & 0o777, 0o700);
    }
}
