//! Caches tarballs and resolutions between builds. Builds may run concurrently, so entries are written atomically. The
//! host may empty the cache at any time, so no build relies on an entry.

use std::{fs, path::Path};

use sha2::{Digest, Sha256};

/// The suffix is the version of the cache's layout.
const DIRECTORY: &str = "/cache/npm-1";

pub fn key(kind: &str, identity: &str) -> String {
    format!("{kind}-{}", hex::encode(Sha256::digest(identity)))
}

pub fn read(key: &str) -> Option<Vec<u8>> {
    fs::read(Path::new(DIRECTORY).join(key)).ok()
}

pub fn write(key: &str, bytes: &[u8]) {
    let directory = Path::new(DIRECTORY);
    let partial = directory.join(format!("partial-{:x}", wasip2::random::random::get_random_u64()));
    let written = fs::create_dir_all(directory).and_then(|()| fs::write(&partial, bytes));
    if written.and_then(|()| fs::rename(&partial, directory.join(key))).is_err() {
        let _ = fs::remove_file(partial);
    }
}
