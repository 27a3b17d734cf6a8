//! Tarballs and resolutions kept between builds. Builds may run at once, and the host may empty
//! the cache, so entries appear whole or not at all, and none is relied on.

use std::{fs, path::Path};

use sha2::{Digest, Sha256};

/// With the version of its layout.
const DIRECTORY: &str = "/cache/npm-1";

pub struct Cache(&'static Path);

impl Cache {
    pub fn open() -> Self {
        Self(Path::new(DIRECTORY))
    }

    pub fn key(kind: &str, identity: &str) -> String {
        format!("{kind}-{}", hex::encode(Sha256::digest(identity)))
    }

    pub fn read(&self, key: &str) -> Option<Vec<u8>> {
        fs::read(self.0.join(key)).ok()
    }

    pub fn write(&self, key: &str, bytes: &[u8]) {
        let partial = self.0.join(format!("partial-{:x}", wasip2::random::random::get_random_u64()));
        let written = fs::create_dir_all(self.0).and_then(|()| fs::write(&partial, bytes));
        if written.and_then(|()| fs::rename(&partial, self.0.join(key))).is_err() {
            let _ = fs::remove_file(partial);
        }
    }
}
