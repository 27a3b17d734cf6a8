//! Stops the store from growing before its disk is full, so that reads, deletions and deliveries go on.

use std::{os::unix::fs::MetadataExt, path::Path};

use scission_model::MIB;

/// Commits, and the server's other files, need this much.
const HEADROOM: u64 = 8 * MIB;
/// Pages come in powers of two and are not full, so a byte may take up to this many on the disk.
const EXPANSION: u64 = 3;

#[derive(Default)]
pub struct Disk {
    /// The most that the store has held since the disk ran low. The file keeps the room of what is deleted.
    fullest: u64,
}

impl Disk {
    /// If the system does not say, writes find out by failing.
    pub fn free_bytes(file: &Path) -> u64 {
        rustix::fs::statvfs(file).map_or(u64::MAX, |disk| disk.f_bavail.saturating_mul(disk.f_frsize))
    }

    pub fn is_exhausted(free: u64) -> bool {
        free < MIB
    }

    /// Returns how many bytes the store may hold, given how many it does.
    pub fn ceiling(&mut self, file: &Path, free: u64, held: u64) -> u64 {
        let room = free.saturating_sub(HEADROOM) / EXPANSION;
        if room > 2 * HEADROOM {
            self.fullest = 0;
            return held.saturating_add(room);
        }
        let allocated = std::fs::metadata(file).map_or(0, |file| file.blocks() * 512);
        self.fullest = self.fullest.max(held).max(allocated.saturating_sub(HEADROOM) / EXPANSION);
        self.fullest.max(held + room)
    }
}
