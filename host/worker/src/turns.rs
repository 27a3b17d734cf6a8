//! A function's limit on requests at once: a short queue, and then a refusal.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering::Relaxed},
};

use scission_model::{Fault, FaultKind};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};

use crate::host::QUEUE_PATIENCE;

/// Enough for a burst, even where only one request runs at a time.
const SHORTEST_QUEUE: u32 = 64;

pub(crate) struct Turns {
    concurrency: u32,
    permits: Arc<Semaphore>,
    queued: AtomicU32,
}

struct Queued<'a>(&'a AtomicU32);

impl Drop for Queued<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

impl Turns {
    pub fn new(concurrency: u32) -> Self {
        Self { concurrency, permits: Arc::new(Semaphore::new(concurrency as usize)), queued: AtomicU32::new(0) }
    }

    pub async fn take(&self) -> Result<OwnedSemaphorePermit, Fault> {
        if let Ok(turn) = self.permits.clone().try_acquire_owned() {
            return Ok(turn);
        }
        let (concurrency, ahead, _queued) = (self.concurrency, self.queued.fetch_add(1, Relaxed), Queued(&self.queued));
        if ahead < concurrency.max(SHORTEST_QUEUE)
            && let Ok(Ok(turn)) = timeout(QUEUE_PATIENCE, self.permits.clone().acquire_owned()).await
        {
            return Ok(turn);
        }
        let cause = format_args!("it is at its limit of {concurrency} requests at once; raise it with --concurrency");
        Err(Fault::new(FaultKind::Busy, cause))
    }
}
