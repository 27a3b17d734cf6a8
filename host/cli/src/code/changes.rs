//! Noticing that files have changed. They are polled, since editors that save by renaming, and
//! mounted file systems, defeat notifications.

use std::{
    path::PathBuf,
    time::{Duration, SystemTime},
};

use walkdir::{DirEntry, WalkDir};

use super::{
    gather::expand_all,
    select::{Omissions, Selection},
};

const POLL_INTERVAL: Duration = Duration::from_millis(150);

pub struct Watched {
    /// The paths and globs of each package. Files that are left out of their package are not watched.
    packages: Vec<Vec<String>>,
    omissions: Omissions,
    /// Files and directories that are watched whole, and need not exist.
    others: Vec<PathBuf>,
    /// The modification time and size that each file last had.
    seen: Vec<(PathBuf, Option<(SystemTime, u64)>)>,
}

impl Watched {
    pub fn new(packages: Vec<Vec<String>>, omissions: Omissions, others: Vec<PathBuf>) -> Self {
        let mut watched = Self { packages, omissions, others, seen: Vec::new() };
        watched.look();
        watched
    }

    /// Returns whether anything has changed since the last look.
    fn look(&mut self) -> bool {
        let mut entries: Vec<_> = self.others.iter().flat_map(WalkDir::new).flatten().collect();
        for paths in &self.packages {
            let selection = Selection::new(&self.omissions, expand_all(paths));
            let is_kept = |entry: &DirEntry| {
                entry.file_name() != ".git" && (entry.depth() == 0 || !selection.omits(entry.path()))
            };
            for path in &selection.matches {
                entries.extend(WalkDir::new(path).into_iter().filter_entry(is_kept).flatten());
            }
        }
        // A directory's own time is not compared, because it also changes when an ignored file comes or goes.
        let files = entries.into_iter().map(DirEntry::into_path).filter(|path| !path.is_dir());
        let stamped = |path: PathBuf| {
            let stamp = path.metadata().and_then(|metadata| Ok((metadata.modified()?, metadata.len()))).ok();
            (path, stamp)
        };
        let before = std::mem::replace(&mut self.seen, files.map(stamped).collect());
        before != self.seen
    }

    pub async fn changed(&mut self) {
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            if self.look() {
                return;
            }
        }
    }
}
