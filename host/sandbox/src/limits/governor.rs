//! Keeps guests, together, from starving or killing the process.
//!
//! Guests cost the host memory and descriptors that their own limits do not count. When the process nears its
//! limit of either, it is overloaded, and guests that keep running are stopped.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use super::cpu::CpuScheduler;
use crate::{fair::FairQueue, system};

pub struct Governor {
    pub cpu: Arc<CpuScheduler>,
    /// Permits for the threads of slow work. One namespace may have a thread for each core, which is half of them.
    pub(super) slow_threads: FairQueue,
    max_resident_bytes: u64,
    is_overloaded: AtomicBool,
}

impl Governor {
    pub fn new(max_resident_bytes: u64) -> Arc<Self> {
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        Arc::new(Self {
            cpu: CpuScheduler::for_all_cores(),
            slow_threads: FairQueue::new(2 * threads, threads),
            max_resident_bytes,
            is_overloaded: AtomicBool::new(false),
        })
    }

    pub fn is_overloaded(&self) -> bool {
        self.is_overloaded.load(Relaxed)
    }

    /// Measures the process, and returns whether it is overloaded.
    pub fn sample(&self) -> bool {
        let is_overloaded = system::resource_usage().is_none_or(|(bytes, descriptors)| {
            bytes > self.max_resident_bytes || descriptors > system::open_file_limit() / 10 * 9
        });
        self.is_overloaded.store(is_overloaded, Relaxed);
        is_overloaded
    }
}
