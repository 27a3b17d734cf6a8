use std::{
    fs,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::SeqCst},
    },
};

use scission_model::{Error, Result};

use super::{Cache, Lease, Priority, Scratch};

/// The size of every directory in these tests.
const UNIT: u64 = 8192;

struct Disk {
    root: tempfile::TempDir,
    fills: AtomicU32,
}

impl Disk {
    fn new() -> Self {
        Self { root: tempfile::tempdir().unwrap(), fills: AtomicU32::new(0) }
    }

    /// A cache as a newly started process has it.
    fn start(&self, room_for: u64, keep: impl Fn(&str) -> bool) -> Arc<Cache> {
        let cache = Cache::new(Scratch::reset(self.root.path().join("scratch")).unwrap(), room_for * UNIT);
        cache.adopt(&self.root.path().join("kept"), Priority::Normal, |_, name| keep(name)).unwrap();
        cache
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.path().join("kept/tenant").join(name)
    }

    async fn provide(&self, cache: &Cache, name: &str, priority: Priority) -> Lease {
        let fill = async |into: PathBuf| {
            self.fills.fetch_add(1, SeqCst);
            tokio::task::yield_now().await;
            Ok(fs::write(into.join("file"), [7; UNIT as usize])?)
        };
        cache.provide(&self.path(name), priority, fill).await.unwrap()
    }

    fn present<const N: usize>(&self, names: [&str; N]) -> [bool; N] {
        names.map(|name| self.path(name).exists())
    }
}

#[tokio::test]
async fn callers_that_want_one_directory_at_once_fill_it_once() {
    let disk = Disk::new();
    let cache = disk.start(9, |_| true);
    tokio::join!(disk.provide(&cache, "a", Priority::Normal), disk.provide(&cache, "a", Priority::Normal));
    assert_eq!((disk.fills.load(SeqCst), cache.size_of(&disk.path("a"))), (1, UNIT));
}

#[tokio::test]
async fn low_priority_is_evicted_first_and_then_the_least_recently_used() {
    let disk = Disk::new();
    let cache = disk.start(3, |_| true);
    disk.provide(&cache, "a", Priority::Normal).await;
    disk.provide(&cache, "b", Priority::Normal).await;
    disk.provide(&cache, "snapshot", Priority::Low).await;
    assert!(cache.find(&disk.path("a")).await.is_some() && cache.find(&disk.path("snapshot")).await.is_some());

    disk.provide(&cache, "c", Priority::Normal).await;
    assert_eq!(disk.present(["a", "b", "snapshot"]), [true, true, false]);
    disk.provide(&cache, "d", Priority::Normal).await;
    assert_eq!(disk.present(["a", "b", "c", "d"]), [true, false, true, true]);
}

#[tokio::test]
async fn a_leased_directory_stays_until_its_lease_is_dropped() {
    let disk = Disk::new();
    let cache = disk.start(0, |_| true);
    let lease = disk.provide(&cache, "a", Priority::Low).await;
    cache.trim();
    assert!(!cache.discard(&disk.path("a")) && disk.path("a").exists());
    drop(lease);
    cache.trim();
    assert!(!disk.path("a").exists());
}

#[tokio::test]
async fn a_restart_keeps_what_is_wanted_and_intact_and_refills_what_is_damaged() {
    let disk = Disk::new();
    let cache = disk.start(9, |_| true);
    for name in ["intact", "damaged", "unwanted"] {
        disk.provide(&cache, name, Priority::Normal).await;
    }
    fs::write(disk.path("damaged").join("file"), [8; UNIT as usize]).unwrap();

    let cache = disk.start(9, |name| name != "unwanted");
    assert!(!disk.path("unwanted").exists() && cache.find(&disk.path("damaged")).await.is_none());
    disk.provide(&cache, "intact", Priority::Normal).await;
    assert_eq!(disk.fills.load(SeqCst), 3);
    disk.provide(&cache, "damaged", Priority::Normal).await;
    assert_eq!(fs::read(disk.path("damaged").join("file")).unwrap(), [7; UNIT as usize]);
}

#[tokio::test]
async fn a_fill_that_fails_leaves_nothing_and_is_tried_again() {
    let disk = Disk::new();
    let cache = disk.start(9, |_| true);
    let failing = async |into: PathBuf| -> Result<()> {
        fs::write(into.join("file"), "half")?;
        Err(Error::unavailable("storage is down"))
    };
    assert!(cache.provide(&disk.path("a"), Priority::Normal, failing).await.is_err());
    assert!(!disk.path("a").exists());
    disk.provide(&cache, "a", Priority::Normal).await;
    assert_eq!(cache.size_of(&disk.path("a")), UNIT);
}
