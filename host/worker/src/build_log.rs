//! A build's output, within its limit: the head and the tail are kept.

use std::collections::VecDeque;

pub(crate) struct BuildLog {
    half: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: u64,
}

impl BuildLog {
    pub fn new(limit: u64) -> Self {
        Self { half: (limit / 2) as usize, head: Vec::new(), tail: VecDeque::new(), dropped: 0 }
    }

    pub fn write(&mut self, bytes: &[u8]) {
        let (for_head, for_tail) = bytes.split_at(bytes.len().min(self.half - self.head.len()));
        self.head.extend(for_head);
        self.tail.extend(for_tail);
        let excess = self.tail.len().saturating_sub(self.half);
        self.tail.drain(..excess);
        self.dropped += excess as u64;
    }

    /// The whole lines among the first bytes. Later calls only ever extend it.
    pub fn start(&self, bytes: usize) -> String {
        let text = String::from_utf8_lossy(&self.head[..bytes.min(self.head.len())]);
        let text = &text[..text.floor_char_boundary(bytes)];
        text[..text.rfind('\n').map_or(0, |last| last + 1)].into()
    }

    pub fn text(&self) -> String {
        let mut bytes = self.head.clone();
        if self.dropped > 0 {
            let note = format!(
                "\n[… {} bytes are left out; the operator sets the limit with --build-log-kib …]\n",
                self.dropped
            );
            bytes.extend(note.bytes());
        }
        bytes.extend(&self.tail);
        String::from_utf8_lossy(&bytes).into_owned()
    }
}
