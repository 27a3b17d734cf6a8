//! What keeps guests, together, from starving or killing the process.
//!
//! A function that is still running after its first slice needs a turn for each further one, and there is
//! one turn for each thread. So however many spin, a new request waits for one slice, not for one of each.
//!
//! Guests also cost the host memory and descriptors that no limit of theirs counts. When the process
//! is near its own limits, it is strained: those that go on running are stopped.

use std::{
    cell::Cell,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use scission_model::Name;

use crate::{FairQueue, Turn, system};

thread_local! {
    /// The turn of the guest that this thread is running. A guest runs only inside a poll.
    static HELD: Cell<Option<Turn>> = const { Cell::new(None) };
}

pub struct Governor {
    turns: FairQueue,
    max_resident_bytes: u64,
    is_strained: AtomicBool,
}

impl Governor {
    pub fn new(max_resident_bytes: u64) -> Arc<Self> {
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        Arc::new(Self {
            turns: FairQueue::new(threads, threads),
            max_resident_bytes,
            is_strained: AtomicBool::new(false),
        })
    }

    pub fn is_strained(&self) -> bool {
        self.is_strained.load(Relaxed)
    }

    /// Looks at the process, and returns whether it is strained.
    pub fn sample(&self) -> bool {
        let is_strained = system::own_use().is_none_or(|(bytes, descriptors)| {
            bytes > self.max_resident_bytes || descriptors > system::open_file_limit() / 10 * 9
        });
        self.is_strained.store(is_strained, Relaxed);
        is_strained
    }

    /// The turn lasts until the poll in which this returns has ended.
    pub(crate) async fn await_turn(&self, namespace: &Name) {
        let turn = self.turns.take(namespace).await;
        // Only a yield has the runtime look for new requests before it goes on.
        tokio::task::yield_now().await;
        HELD.set(Some(turn));
    }
}

/// Runs a function's code. Each time that it pauses, for whatever reason, its turn is passed on.
pub(crate) async fn governed<T>(guest: impl Future<Output = T>) -> T {
    let mut guest = pin!(guest);
    std::future::poll_fn(|context| {
        let polled = guest.as_mut().poll(context);
        HELD.set(None);
        polled
    })
    .await
}
