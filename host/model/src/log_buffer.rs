//! The newest lines of one function's log.

use std::collections::VecDeque;

use jiff::{SignedDuration, Timestamp};

use crate::{LogLine, LogStream};

#[derive(Default)]
pub struct LogBuffer {
    lines: VecDeque<LogLine>,
    bytes: usize,
    /// The time of the first line, once it has made room.
    cut_at: Option<Timestamp>,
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
            self.cut_at = self.cut_at.or(self.lines.front().map(|first| first.time));
            self.bytes -= self.lines.pop_front().as_ref().map_or(self.bytes, weight);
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
