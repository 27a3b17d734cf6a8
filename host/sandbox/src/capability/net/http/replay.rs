//! A request's body that can be sent again, if its connection turns out to have been closed.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::{Body, Frame, SizeHint};
use parking_lot::Mutex;
use wasmtime_wasi_http::{Error, WasiBody};

use crate::limits::{Charge, MemoryBudget};

/// The most of a body that is kept.
pub(super) const MAX_REPLAY_BYTES: u64 = 256 << 10;

struct Recording {
    source: WasiBody,
    has_ended: bool,
    /// All that has been read, unless `is_whole` is unset.
    chunks: Vec<(Bytes, Charge)>,
    bytes: u64,
    is_whole: bool,
    /// Only the latest attempt may read.
    attempts: u32,
    budget: Arc<MemoryBudget>,
}

impl Recording {
    fn keep(&mut self, frame: &Result<Frame<Bytes>, Error>) {
        /// Roughly what a chunk costs beside its bytes.
        const OVERHEAD: u64 = 64;
        let chunk = frame.as_ref().ok().and_then(Frame::data_ref);
        let bytes = chunk.map_or(0, |chunk| chunk.len() as u64);
        self.bytes += bytes;
        let chunk = chunk.filter(|_| self.is_whole && self.bytes <= MAX_REPLAY_BYTES);
        match chunk.and_then(|chunk| Some((chunk.clone(), Charge::to_budget(&self.budget, bytes + OVERHEAD).ok()?))) {
            Some(kept) => self.chunks.push(kept),
            None => (self.is_whole, self.chunks) = (false, Vec::new()),
        }
    }
}

pub(super) struct Replay(Arc<Mutex<Recording>>);

impl Replay {
    pub fn new(source: WasiBody, budget: Arc<MemoryBudget>) -> Self {
        let recording =
            Recording { source, has_ended: false, chunks: Vec::new(), bytes: 0, is_whole: true, attempts: 0, budget };
        Self(Arc::new(recording.into()))
    }

    /// Returns the body from its start, unless some of that is lost.
    pub fn attempt(&self) -> Option<WasiBody> {
        let mut recording = self.0.lock();
        recording.attempts += 1;
        let attempt = Attempt { recording: self.0.clone(), number: recording.attempts, next_chunk: 0 };
        recording.is_whole.then(|| attempt.boxed_unsync())
    }
}

struct Attempt {
    recording: Arc<Mutex<Recording>>,
    number: u32,
    next_chunk: usize,
}

impl Body for Attempt {
    type Data = Bytes;
    type Error = Error;

    fn poll_frame(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Error>>> {
        let Self { recording, number, next_chunk } = self.get_mut();
        let mut recording = recording.lock();
        if recording.attempts != *number {
            return Poll::Ready(Some(Err(Error::ConnectionTerminated)));
        }
        let frame = match recording.chunks.get(*next_chunk) {
            Some((chunk, _)) => Some(Ok(Frame::data(chunk.clone()))),
            None if recording.has_ended => None,
            None => {
                let frame = ready!(Pin::new(&mut recording.source).poll_frame(context));
                recording.has_ended = frame.is_none();
                frame.inspect(|frame| recording.keep(frame))
            }
        };
        *next_chunk += 1;
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        let recording = self.recording.lock();
        self.next_chunk >= recording.chunks.len() && recording.source.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        if self.is_end_stream() { SizeHint::with_exact(0) } else { SizeHint::default() }
    }
}
