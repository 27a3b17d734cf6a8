//! The newest lines of one function's log.

use std::collections::VecDeque;

use jiff::{SignedDuration, Timestamp};

use crate::LogLine;

#[derive(Default)]
pub struct LogBuffer {
    lines: VecDeque<LogLine>,
    bytes: usize,
}

fn weight(line: &LogLine) -> usize {
    size_of::<LogLine>() + line.text.len() + line.request_id.len()
}

impl LogBuffer {
    /// The oldest lines make room.
    pub const MAX_BYTES: usize = 256 * 1024;
    /// A longer line is split.
    pub const MAX_LINE_BYTES: usize = 16 * 1024;

    pub fn push(&mut self, mut line: LogLine) {
        // Times only rise, so that a reader can go on from the last one that it saw.
        let next = self.lines.back().and_then(|last| last.time.checked_add(SignedDuration::from_nanos(1)).ok());
        line.time = line.time.max(next.unwrap_or(Timestamp::MIN));
        self.bytes += weight(&line);
        self.lines.push_back(line);
        while self.bytes > Self::MAX_BYTES {
            self.bytes -= self.lines.pop_front().as_ref().map_or(self.bytes, weight);
        }
    }

    pub fn lines(&self) -> Vec<LogLine> {
        self.lines.iter().cloned().collect()
    }
}
