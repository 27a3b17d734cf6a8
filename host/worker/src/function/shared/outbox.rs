//! What a guest has written to one exchange, and its caller has not yet taken.

use std::collections::VecDeque;

use bytes::{BufMut, Bytes};
use scission_sandbox::Chunk;

/// A writer is asked to wait once this much is unsent. It is also the most that is taken at once.
const WINDOW_BYTES: usize = 64 * 1024;

#[derive(Default)]
pub struct Outbox {
    chunks: VecDeque<Chunk>,
    bytes: usize,
}

impl Outbox {
    pub fn bytes(&self) -> u64 {
        self.bytes as u64
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= WINDOW_BYTES
    }

    pub fn push(&mut self, chunk: Chunk) {
        if !chunk.bytes.is_empty() {
            self.bytes += chunk.bytes.len();
            self.chunks.push_back(chunk);
        }
    }

    /// Copies, so that small writes go out together, and no part of a large one outlives its charge.
    pub fn take(&mut self) -> Option<Bytes> {
        let length = self.bytes.min(WINDOW_BYTES);
        let mut taken = Vec::with_capacity(length);
        while taken.len() < length {
            let first = &mut self.chunks.front_mut()?.bytes;
            taken.put(first.split_to(first.len().min(length - taken.len())));
            if first.is_empty() {
                self.chunks.pop_front();
            }
        }
        self.bytes -= length;
        (length > 0).then(|| taken.into())
    }
}
