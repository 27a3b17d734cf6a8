//! One namespace's part of a worker's instance slots and memory.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering::Relaxed},
};

use scission_sandbox::MemoryBudget;
use tokio::sync::OwnedSemaphorePermit;

pub struct Share {
    pub memory: Arc<MemoryBudget>,
    instances: AtomicU32,
}

/// The right to one instance.
pub struct Slot {
    share: Arc<Share>,
    _permit: OwnedSemaphorePermit,
}

impl Share {
    pub fn new(memory: Arc<MemoryBudget>) -> Arc<Self> {
        Arc::new(Self { memory, instances: AtomicU32::new(0) })
    }

    pub fn instance_count(&self) -> u32 {
        self.instances.load(Relaxed)
    }

    /// Counts one of the worker's slots as this namespace's, until the result is dropped.
    pub fn occupy(self: &Arc<Self>, permit: OwnedSemaphorePermit) -> Slot {
        self.instances.fetch_add(1, Relaxed);
        Slot { share: self.clone(), _permit: permit }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.share.instances.fetch_sub(1, Relaxed);
    }
}
