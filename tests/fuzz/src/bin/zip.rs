//! Any bytes, unpacked: nothing lands outside the package, no link leads out, and the limits hold.
#![no_main]

use std::io::Cursor;

use scission_archive::{Format, open_dir, unpack};
use scission_model::ArchiveLimits;

const LIMITS: ArchiveLimits = ArchiveLimits { zipped_bytes: u64::MAX, unzipped_bytes: 1 << 16, entries: 50 };

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let outside = tempfile::tempdir().expect("a directory");
    let package = outside.path().canonicalize().expect("its path").join("package");
    std::fs::create_dir(&package).expect("a directory");
    let _ = Format::detect(&mut Cursor::new(bytes));
    let _ = unpack(Cursor::new(bytes), &open_dir(&package).expect("it opens"), LIMITS);

    let mut size = 0;
    for entry in walkdir::WalkDir::new(outside.path()).min_depth(1).into_iter().flatten() {
        assert!(entry.path().canonicalize().ok().is_none_or(|real| real.starts_with(&package)));
        size += entry.metadata().ok().filter(|metadata| metadata.is_file()).map_or(0, |file| file.len());
    }
    assert!(size <= LIMITS.unzipped_bytes + 1);
});
