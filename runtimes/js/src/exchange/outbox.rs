//! What a concurrent exchange has written and the host has no room for yet.

use std::collections::VecDeque;

use super::response::CHUNK_BYTES;
use crate::concurrent::host::{self, WriteState};

/// A writer is told to pause after this much even if its reader keeps up, so that other exchanges get their turn.
const BURST_BYTES: usize = 256 * 1024;
/// Small writes are joined up to this size, so that each does not cost an allocation and a call.
const JOINED_BYTES: usize = 64 * 1024;

#[derive(Default)]
pub struct Outbox {
    writes: VecDeque<Vec<u8>>,
    /// How much of the first write has been sent.
    sent: usize,
    unsent: usize,
    /// How much has been written since the writer last paused.
    burst: usize,
    is_host_full: bool,
    pub is_websocket: bool,
}

impl Outbox {
    pub fn is_empty(&self) -> bool {
        self.writes.is_empty()
    }

    pub fn unsent(&self) -> usize {
        self.unsent
    }

    /// How many bytes wait behind the write that is being sent. One write may be of any size.
    pub fn backlog(&self) -> usize {
        self.unsent - self.writes.front().map_or(0, |first| first.len() - self.sent)
    }

    pub fn is_host_full(&self) -> bool {
        self.is_host_full
    }

    pub fn is_full(&self) -> bool {
        self.is_host_full || self.burst >= BURST_BYTES
    }

    pub fn end_burst(&mut self) {
        self.burst = 0;
    }

    /// Returns false if nothing more can be sent.
    pub fn write(&mut self, id: u32, bytes: Vec<u8>) -> bool {
        self.unsent += bytes.len();
        self.burst = self.burst.saturating_add(bytes.len());
        match self.writes.back_mut() {
            _ if bytes.is_empty() => {}
            Some(last) if last.len() + bytes.len() <= JOINED_BYTES => last.extend(bytes),
            _ => self.writes.push_back(bytes),
        }
        self.is_host_full || self.flush(id)
    }

    /// Sends what the host has room for. Returns false if nothing more can be sent.
    pub fn flush(&mut self, id: u32) -> bool {
        self.is_host_full = false;
        while let Some(first) = self.writes.front().filter(|_| !self.is_host_full) {
            let chunk = &first[self.sent..first.len().min(self.sent + CHUNK_BYTES)];
            match host::write(id, chunk) {
                WriteState::Closed => return false,
                state => self.is_host_full = state == WriteState::Full,
            }
            self.sent += chunk.len();
            self.unsent -= chunk.len();
            if self.sent == first.len() {
                self.writes.pop_front();
                self.sent = 0;
            }
        }
        true
    }
}
