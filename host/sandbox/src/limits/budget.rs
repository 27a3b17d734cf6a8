//! The memory that many instances draw on together.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use crate::error::{GuestError, Shortage};

/// Frees some of a budget, by dropping an idle instance. Returns false if there was none.
pub type Reclaim = Box<dyn Fn() -> bool + Send + Sync>;

pub struct MemoryBudget {
    capacity: u64,
    used: AtomicU64,
    shortage: Shortage,
    reclaim: Reclaim,
    /// The larger budget that this one is a share of.
    whole: Option<Arc<Self>>,
}

impl MemoryBudget {
    pub fn new(capacity: u64, shortage: Shortage, reclaim: Reclaim, whole: Option<Arc<Self>>) -> Arc<Self> {
        Arc::new(Self { capacity, used: AtomicU64::new(0), shortage, reclaim, whole })
    }

    pub(super) fn take(&self, bytes: u64) -> Result<(), GuestError> {
        let within = |used: u64| used.checked_add(bytes).filter(|total| *total <= self.capacity);
        while self.used.fetch_update(Relaxed, Relaxed, within).is_err() {
            if !(self.reclaim)() {
                return Err(GuestError::NoRoom(self.shortage));
            }
        }
        self.whole
            .iter()
            .try_for_each(|whole| whole.take(bytes))
            .inspect_err(|_| _ = self.used.fetch_sub(bytes, Relaxed))
    }

    pub(super) fn give_back(&self, bytes: u64) {
        self.used.fetch_sub(bytes, Relaxed);
        self.whole.iter().for_each(|whole| whole.give_back(bytes));
    }

    pub fn used(&self) -> u64 {
        self.used.load(Relaxed)
    }

    pub fn capacity(&self) -> u64 {
        self.capacity
    }
}
