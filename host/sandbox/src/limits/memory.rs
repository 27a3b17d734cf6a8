//! Memory limits: one for an instance, over all its memories and tables, and one budget for
//! all instances together.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use scission_model::MIB;
use wasmtime::ResourceLimiter;

use crate::{
    ceilings::MAX_TABLE_ELEMENTS,
    error::{GuestError, Shortage},
};

#[derive(Debug, Clone, Copy)]
pub struct MemoryLimit {
    pub bytes: u64,
    /// The flag that changes it, for messages.
    pub setting: &'static str,
}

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

    fn take(&self, bytes: u64) -> Result<(), GuestError> {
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

    fn give_back(&self, bytes: u64) {
        self.used.fetch_sub(bytes, Relaxed);
        self.whole.iter().for_each(|whole| whole.give_back(bytes));
    }

    pub fn used(&self) -> u64 {
        self.used.load(Relaxed)
    }

    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    /// The last quarter is kept for running instances to grow into.
    pub fn has_room_to_start(&self) -> bool {
        self.used() < self.capacity / 4 * 3
    }
}

/// Counts one instance's memory against its limit and its budget.
pub struct Limiter {
    limit: MemoryLimit,
    budget: Arc<MemoryBudget>,
    used: u64,
    /// The bytes of the same limit that another instance uses.
    shared: u64,
}

impl Limiter {
    pub fn new(limit: MemoryLimit, budget: Arc<MemoryBudget>) -> Self {
        Self { limit, budget, used: 0, shared: 0 }
    }

    pub fn used(&self) -> u64 {
        self.used
    }

    pub fn has_room(&self, bytes: u64) -> bool {
        (self.used + self.shared).saturating_add(bytes) <= self.limit.bytes
    }

    /// Counts a builder's memory against the limit of this instance, its tool.
    pub fn share_limit(&mut self, used_by_other: u64) {
        self.shared = used_by_other;
    }

    /// Charges the memory that the instance allocated under its earlier limiter.
    pub fn inherit(&mut self, earlier: &Self) -> wasmtime::Result<()> {
        self.charge(earlier.used as usize).map(drop)
    }

    /// Traps instead of failing the growth, so that the message can name the limit.
    pub fn charge(&mut self, bytes: usize) -> wasmtime::Result<bool> {
        let bytes = bytes as u64;
        if !self.has_room(bytes) {
            let MemoryLimit { bytes, setting } = self.limit;
            let message =
                format!("the program passed its memory limit of {} MiB; raise it with {setting}", bytes / MIB);
            return Err(GuestError::OverLimit("memory", message).into());
        }
        self.budget.take(bytes)?;
        self.used += bytes;
        Ok(true)
    }
}

impl Drop for Limiter {
    fn drop(&mut self) {
        self.budget.give_back(self.used);
    }
}

impl ResourceLimiter for Limiter {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.charge(desired.saturating_sub(current))
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        if desired > MAX_TABLE_ELEMENTS {
            return Err(GuestError::OverLimit(
                "table",
                format!("a table passed the limit of {MAX_TABLE_ELEMENTS} elements"),
            )
            .into());
        }
        self.charge(desired.saturating_sub(current) * size_of::<usize>())
    }
}
