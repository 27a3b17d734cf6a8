//! What functions print. A function's log outlives its instances, and is bounded.

use std::sync::{Arc, Weak};

use http::HeaderValue;
use jiff::Timestamp;
use parking_lot::Mutex;
use scission_model::{Fault, LogBuffer, LogLine, LogStream, Mask, text::truncate};
use scission_sandbox::RequestLog;

use super::invocation::{CurrentInvocation, Invocation};

const MAX_LINE_BYTES: usize = LogBuffer::MAX_LINE_BYTES;
const MAX_CAUSE_BYTES: usize = 4096;
/// The router accepts no longer id.
const MAX_REQUEST_ID_BYTES: usize = 128;
const STREAMS: [LogStream; 3] = [LogStream::Stdout, LogStream::Stderr, LogStream::Platform];

#[derive(Default)]
pub(crate) struct FunctionLog {
    buffer: Mutex<LogBuffer>,
    masks: Mutex<Vec<Weak<Mask>>>,
}

impl FunctionLog {
    pub fn push(&self, stream: LogStream, request_id: &HeaderValue, text: &[u8]) {
        let mut text = String::from_utf8_lossy(text.strip_suffix(b"\r").unwrap_or(text)).into_owned();
        self.conceal(&mut text);
        let request_id = String::from_utf8_lossy(request_id.as_bytes()).into_owned();
        self.buffer.lock().push(LogLine { time: Timestamp::now(), stream, request_id, text });
    }

    /// Logs a remark of the platform's own, outside any request.
    pub fn note(&self, text: &str) {
        self.push(LogStream::Platform, &HeaderValue::from_static(""), text.as_bytes());
    }

    pub fn add_mask(&self, mask: &Arc<Mask>) {
        let mut masks = self.masks.lock();
        masks.retain(|other| other.strong_count() > 0);
        masks.push(Arc::downgrade(mask));
    }

    pub fn conceal(&self, text: &mut String) {
        self.masks.lock().iter().filter_map(Weak::upgrade).for_each(|mask| mask.apply(text));
    }

    /// Records why a request failed, and returns the fault.
    pub fn failed(&self, mut fault: Fault, request_id: &HeaderValue) -> Fault {
        self.conceal(&mut fault.cause);
        truncate(&mut fault.cause, MAX_CAUSE_BYTES);
        for line in format!("the request failed: {}", fault.cause).lines() {
            self.push(LogStream::Platform, request_id, line.as_bytes());
        }
        fault
    }

    pub fn lines(&self) -> Vec<LogLine> {
        self.buffer.lock().lines()
    }
}

/// Gathers one instance's writes into lines, and marks them with the request that it is serving.
pub(crate) struct InstanceLog {
    log: Arc<FunctionLog>,
    pub invocation: CurrentInvocation,
    pending: Mutex<Pending>,
}

#[derive(Default)]
struct Pending {
    /// Each stream's unfinished line.
    lines: [Vec<u8>; STREAMS.len()],
    /// Set while the guest runs work that an earlier request left over.
    earlier_request: Option<HeaderValue>,
}

impl InstanceLog {
    pub fn new(log: Arc<FunctionLog>, invocation: CurrentInvocation) -> Arc<Self> {
        Arc::new(Self { log, invocation, pending: Mutex::default() })
    }

    /// Returns a log that stays with the current request.
    pub fn for_current_request(&self) -> Arc<Self> {
        let earlier_request = self.pending.lock().earlier_request.clone();
        let invocation = Arc::new(self.invocation.lock().clone().into());
        let pending = Pending { earlier_request, ..Pending::default() }.into();
        Arc::new(Self { log: self.log.clone(), invocation, pending })
    }

    fn end_line(&self, stream: LogStream, line: &mut Vec<u8>, earlier_request: Option<&HeaderValue>) {
        self.log.push(stream, earlier_request.unwrap_or(&self.invocation.lock().id), &std::mem::take(line));
    }

    pub fn write(&self, stream: LogStream, bytes: &[u8]) {
        let Pending { lines, earlier_request } = &mut *self.pending.lock();
        let line = &mut lines[stream as usize];
        for piece in bytes.split_inclusive(|byte| *byte == b'\n').flat_map(|line| line.chunks(MAX_LINE_BYTES)) {
            line.extend(piece);
            if line.pop_if(|last| *last == b'\n').is_some() || line.len() >= MAX_LINE_BYTES {
                self.end_line(stream, line, earlier_request.as_ref());
            }
        }
    }

    /// Logs lines that were left unfinished. What follows belongs to the current request.
    pub fn flush(&self) {
        self.attribute_to(None);
    }

    /// Makes this the current request, for the log and for outgoing requests.
    pub fn turn_to(&self, invocation: Invocation) {
        self.flush();
        *self.invocation.lock() = invocation;
    }
}

impl RequestLog for InstanceLog {
    fn attribute_to(&self, request_id: Option<&str>) {
        let Pending { lines, earlier_request } = &mut *self.pending.lock();
        for (stream, line) in STREAMS.into_iter().zip(lines).filter(|(_, line)| !line.is_empty()) {
            self.end_line(stream, line, earlier_request.as_ref());
        }
        let is_loggable =
            |id: &&str| id.len() <= MAX_REQUEST_ID_BYTES && id.bytes().all(|byte| byte.is_ascii_graphic());
        *earlier_request = request_id.filter(is_loggable).and_then(|id| id.try_into().ok());
    }
}

impl Drop for InstanceLog {
    fn drop(&mut self) {
        self.flush();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_keeps_the_newest_lines_within_bounds() {
        let log = Arc::new(FunctionLog::default());
        let instance = InstanceLog::new(log.clone(), Arc::new(Invocation::begin_load_check(Default::default()).into()));
        instance.write(LogStream::Stdout, &vec![b'x'; 10 * LogBuffer::MAX_BYTES]);
        instance.write(LogStream::Stdout, b"\nla");
        instance.write(LogStream::Stdout, b"st");
        drop(instance);

        let lines = log.lines();
        assert_eq!(lines.last().unwrap().text, "last");
        assert!(lines.iter().map(|line| line.text.len()).sum::<usize>() <= LogBuffer::MAX_BYTES);
    }
}
