//! The newest lines of one function's log.

use std::collections::VecDeque;

use jiff::{SignedDuration, Timestamp};

use crate::wire::invocation::{LogLine, LogStream};

#[derive(Default)]
pub struct LogBuffer {
    lines: VecDeque<LogLine>,
    bytes: usize,
    /// The time of the first line that was dropped, if any has been.
    cut_at: Option<Timestamp>,
}

fn size_in_bytes(line: &LogLine) -> usize {
    size_of::<LogLine>() + line.text.len() + line.request_id.len()
}

impl LogBuffer {
    /// Above this size, the oldest lines are dropped.
    pub const MAX_BYTES: usize = 256 * 1024;
    /// A longer line is split.
    pub const MAX_LINE_BYTES: usize = 16 * 1024;

    pub fn push(&mut self, mut line: LogLine) {
        // Timestamps strictly increase, so that a reader can resume from the last one that it saw.
        let next = self.lines.back().and_then(|last| last.time.checked_add(SignedDuration::from_nanos(1)).ok());
        line.time = line.time.max(next.unwrap_or(Timestamp::MIN));
        self.bytes += size_in_bytes(&line);
        self.lines.push_back(line);
        while self.bytes > Self::MAX_BYTES {
            self.cut_at = self.cut_at.or(self.lines.front().map(|first| first.time));
            self.bytes -= self.lines.pop_front().as_ref().map_or(self.bytes, size_in_bytes);
        }
    }

    pub fn lines(&self) -> Vec<LogLine> {
        let notice = self.cut_at.map(|time| LogLine {
            time,
            stream: LogStream::Platform,
            request_id: "-".into(),
            text: format!("older lines are gone; a function's log keeps its newest {} KiB", Self::MAX_BYTES / 1024),
        });
        notice.into_iter().chain(self.lines.iter().cloned()).collect()
    }
}
