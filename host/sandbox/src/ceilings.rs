//! Limits that are the same for every guest, and that no flag changes.

/// Open files, streams and HTTP messages, which cost host memory and descriptors.
pub const MAX_HANDLES: usize = 2048;
/// Above the function count of the largest toolchains.
pub const MAX_TABLE_ELEMENTS: usize = 500_000;
/// The most that one host call may copy out of a guest, whose lists can name the same bytes many times.
pub const MAX_CALL_BYTES: usize = 64 << 20;
pub const MAX_RANDOM_BYTES: u64 = 1 << 20;
