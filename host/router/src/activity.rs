//! Records one function's recent latencies and failures. Recording a request that succeeded takes no lock.

use std::{
    collections::VecDeque,
    sync::{
        OnceLock,
        atomic::{AtomicU32, AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use http::{HeaderValue, StatusCode};
use jiff::Timestamp;
use parking_lot::Mutex;
use scission_model::{
    text::truncate,
    wire::{Activity, FailedRequest},
};

const KEPT_LATENCIES: usize = 200;
const KEPT_FAILURES: usize = 5;
const MAX_CAUSE_BYTES: usize = 300;

#[derive(Default)]
pub(crate) struct Recorder {
    requests: AtomicU64,
    /// A ring buffer of latencies. It is allocated on first use, because most functions are idle.
    micros: OnceLock<Box<[AtomicU32]>>,
    /// The number of failures, and the latest few of them.
    failures: Mutex<(u64, VecDeque<FailedRequest>)>,
}

impl Recorder {
    pub fn record(&self, latency: Duration, status: StatusCode, id: &HeaderValue, cause: &str) {
        let ring = self.micros.get_or_init(|| (0..KEPT_LATENCIES).map(|_| AtomicU32::new(0)).collect());
        let micros = latency.as_micros().try_into().unwrap_or(u32::MAX);
        ring[self.requests.fetch_add(1, Relaxed) as usize % KEPT_LATENCIES].store(micros, Relaxed);
        if !status.is_server_error() && status != StatusCode::TOO_MANY_REQUESTS {
            return;
        }
        let mut cause = cause.lines().next().unwrap_or_default().to_owned();
        truncate(&mut cause, MAX_CAUSE_BYTES);
        let request_id = id.to_str().unwrap_or_default().into();
        let (count, recent) = &mut *self.failures.lock();
        *count += 1;
        recent.push_back(FailedRequest { time: Timestamp::now(), request_id, status: status.as_u16(), cause });
        recent.drain(..recent.len().saturating_sub(KEPT_FAILURES));
    }

    pub fn read(&self) -> Activity {
        let (requests, (failures, recent)) = (self.requests.load(Relaxed), self.failures.lock().clone());
        let micros = self.micros.get().into_iter().flatten().take(requests as usize);
        let recent_micros = micros.map(|micros| micros.load(Relaxed)).collect();
        Activity { requests, failures, recent_micros, recent_failures: recent.into() }
    }
}
