//! A file that holds disk space in reserve. The database needs room even to delete an object, so without a reserve
//! nobody could clear a full disk.

use std::{
    fs::File,
    io::{self, Write},
    path::{Path, PathBuf},
};

/// A deletion writes a few pages, and a repair of the database a few dozen.
const RESERVE_BYTES: u64 = 1 << 20;

pub struct Reserve(PathBuf);

impl Reserve {
    pub fn beside(user: &Path) -> Self {
        Self(user.with_extension("reserve"))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Runs `attempt`. If that fails, runs it once more with the reserved space free, and takes back what is left.
    pub fn lend<T, E>(&self, mut attempt: impl FnMut() -> Result<T, E>) -> Result<T, E> {
        let first = attempt();
        if first.is_ok() || !self.release() {
            return first;
        }
        let second = attempt();
        self.refill();
        second
    }

    /// Frees the reserved space, until `refill`. Returns false if there is no reserve.
    pub fn release(&self) -> bool {
        File::options().write(true).truncate(true).open(&self.0).is_ok()
    }

    /// Takes as much of the reserve's size as the disk has room for.
    pub fn refill(&self) {
        let append = || -> io::Result<()> {
            let mut file = File::options().create(true).append(true).open(&self.0)?;
            let mut filler = vec![0; RESERVE_BYTES.saturating_sub(file.metadata()?.len()) as usize];
            // Zeros would take no space on a file system that compresses.
            fastrand::fill(&mut filler);
            file.write_all(&filler)
        };
        let _ = append();
    }
}
