//! Tarballs and resolutions kept between builds. Builds may run at once, and the host may empty
//! the cache, so entries appear whole or not at all, and none is relied on.

use std::{fs, path::Path};

use sha2::{Digest, Sha256};

/// With the version of its layout.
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
