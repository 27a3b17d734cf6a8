//! The call stack, and its traces.

/// How much of the guest's 1 MiB stack QuickJS may use before it throws a RangeError.
pub const MAX_BYTES: usize = 896 * 1024;

/// The file, line and column of each frame of a trace that has them.
pub fn frames(trace: &str) -> impl Iterator<Item = (&str, u32, u32)> {
    trace.lines().filter_map(|frame| {
        let frame = frame.strip_prefix("    at ")?;
        let place = frame.strip_suffix(')').and_then(|named| named.split_once(" (")).map_or(frame, |(_, place)| place);
        let (rest, column) = place.rsplit_once(':')?;
        let (file, line) = rest.rsplit_once(':')?;
        Some((file, line.parse().ok()?, column.parse().ok()?))
    })
}
