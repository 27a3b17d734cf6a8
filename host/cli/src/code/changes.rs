//! Noticing that files have changed. They are polled, since editors that save by renaming, and
//! mounted file systems, defeat notifications.

use std::{
    path::PathBuf,
    time::{Duration, SystemTime},
};

use walkdir::WalkDir;

use super::expand;

const POLL_INTERVAL: Duration = Duration::from_millis(150);

/// Watched paths and globs, with the modification time and size that each of their files last had.
pub struct Watched {
    paths: Vec<String>,
    seen: Vec<(PathBuf, Option<(SystemTime, u64)>)>,
}

impl Watched {
    pub fn new(paths: Vec<String>) -> Self {
        let roots = paths.iter().flat_map(|path| expand(path).unwrap_or_default());
        let entries =
            roots.flat_map(|root| WalkDir::new(root).into_iter().filter_entry(|entry| entry.file_name() != ".git"));
        let stamp =
            |path: &PathBuf| path.metadata().and_then(|metadata| Ok((metadata.modified()?, metadata.len()))).ok();
        let seen = entries.flatten().map(|entry| entry.into_path()).map(|path| (path.clone(), stamp(&path))).collect();
        Self { paths, seen }
    }

    pub async fn changed(&mut self) {
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            let before = std::mem::replace(self, Self::new(self.paths.clone()));
            if before.seen != self.seen {
                return;
            }
        }
    }
}
