//! A function's limit on requests at once: a short queue, and then a refusal.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    time::Duration,
};

use scission_model::{Fault, FaultKind};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};

/// How long a request waits for a permit, or for room for an instance, before it is refused.
pub const QUEUE_TIMEOUT: Duration = Duration::from_secs(1);
/// Enough for a burst, even where only one request runs at a time.
const SHORTEST_QUEUE: u32 = 64;

pub(crate) struct ConcurrencyLimit {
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

impl ConcurrencyLimit {
    pub fn new(concurrency: u32) -> Self {
        Self { concurrency, permits: Arc::new(Semaphore::new(concurrency as usize)), queued: AtomicU32::new(0) }
    }

    pub async fn acquire(&self) -> Result<OwnedSemaphorePermit, Fault> {
        if let Ok(permit) = self.permits.clone().try_acquire_owned() {
            return Ok(permit);
        }
        let (concurrency, ahead, _queued) = (self.concurrency, self.queued.fetch_add(1, Relaxed), Queued(&self.queued));
        if ahead < concurrency.max(SHORTEST_QUEUE)
            && let Ok(Ok(permit)) = timeout(QUEUE_TIMEOUT, self.permits.clone().acquire_owned()).await
        {
            return Ok(permit);
        }
        let cause =
            format_args!("the function is at its limit of {concurrency} requests at once; raise it with --concurrency");
        Err(Fault::new(FaultKind::Busy, cause))
    }
}
