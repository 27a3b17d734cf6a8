//! A guest's monotonic clock. An instance of a snapshot continues from the reading at which the snapshot was taken.

use std::time::Instant;

use wasmtime_wasi::HostMonotonicClock;

#[derive(Clone, Copy)]
pub(crate) struct GuestClock {
    began: Instant,
    nanoseconds: u64,
}

impl GuestClock {
    pub fn at(nanoseconds: u64) -> Self {
        Self { began: Instant::now(), nanoseconds }
    }

    pub fn reading(&self) -> u64 {
        self.nanoseconds + self.began.elapsed().as_nanos() as u64
    }
}

impl HostMonotonicClock for GuestClock {
    fn resolution(&self) -> u64 {
        1
    }

    fn now(&self) -> u64 {
        self.reading()
    }
}
