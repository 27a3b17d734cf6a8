//! Keeps guests, together, from starving or killing the process.
//!
//! A function that is still running after its first time slice needs a CPU permit for each further slice, and there is
//! one permit per core. So however many functions spin, a new request waits for one slice, not for one of each.
//!
//! Guests also cost the host memory and descriptors that their own limits do not count. When the process nears its
//! limit of either, it is overloaded, and guests that keep running are stopped.

use std::{
    cell::Cell,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use scission_model::Name;

use crate::{
    fair::{FairPermit, FairQueue},
    system,
};

thread_local! {
    /// The CPU permit of the guest that this thread is running. A guest runs only inside a poll.
    static HELD: Cell<Option<FairPermit>> = const { Cell::new(None) };
}

pub struct Governor {
    cpu_permits: FairQueue,
    /// Permits for the threads of slow work. One namespace may have a thread for each core, which is half of them.
    pub(super) slow_threads: FairQueue,
    max_resident_bytes: u64,
    is_overloaded: AtomicBool,
}

impl Governor {
    pub fn new(max_resident_bytes: u64) -> Arc<Self> {
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        Arc::new(Self {
            cpu_permits: FairQueue::new(threads, threads),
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

    /// The permit is held until the end of the poll in which this returns.
    pub(crate) async fn acquire_cpu(&self, namespace: &Name) {
        let permit = self.cpu_permits.acquire(namespace).await;
        // Without a yield, the runtime would not look for new requests before the guest continues.
        tokio::task::yield_now().await;
        HELD.set(Some(permit));
    }
}

/// Runs a function's code. Whenever the code pauses, for any reason, its CPU permit is released.
pub(crate) async fn governed<T>(guest: impl Future<Output = T>) -> T {
    let mut guest = pin!(guest);
    std::future::poll_fn(|context| {
        let polled = guest.as_mut().poll(context);
        HELD.set(None);
        polled
    })
    .await
}
