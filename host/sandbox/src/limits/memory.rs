//! One instance's memory limit, over all its memories and tables.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use scission_model::MIB;
use wasmtime::ResourceLimiter;

use super::{budget::MemoryBudget, charge::Charge, image::ImageCharge};
use crate::{ceilings::MAX_TABLE_ELEMENTS, error::GuestError};

#[derive(Debug, Clone, Copy)]
pub struct MemoryLimit {
    pub bytes: u64,
    /// The flag that changes it, for messages.
    pub setting: &'static str,
}

/// Counts one instance's memory against its limit and its budget.
pub struct Limiter {
    limit: MemoryLimit,
    budget: Arc<MemoryBudget>,
    used: u64,
    /// The bytes of the same limit that another instance uses.
    shared: u64,
    /// The part of `used` that is taken from the budget. The rest is the image.
    taken: u64,
    /// What the host holds for the instance, beside `used`.
    held: Arc<AtomicU64>,
    expects_image: bool,
    image: Option<Arc<ImageCharge>>,
}

impl Limiter {
    pub fn new(limit: MemoryLimit, budget: Arc<MemoryBudget>) -> Self {
        Self { limit, budget, used: 0, shared: 0, taken: 0, held: Arc::default(), expects_image: false, image: None }
    }

    /// Says that the instance's memory will start as an image. That counts in full against the limit, but only its
    /// written pages count against the budget.
    pub(crate) fn expect_image(&mut self) {
        self.expects_image = true;
    }

    pub(crate) fn image(&self) -> Option<&Arc<ImageCharge>> {
        self.image.as_ref()
    }

    pub fn used(&self) -> u64 {
        self.used
    }

    pub fn free_bytes(&self) -> u64 {
        self.limit.bytes.saturating_sub(self.used + self.shared + self.held.load(Relaxed))
    }

    pub fn has_room(&self, bytes: u64) -> bool {
        (self.used + self.shared + self.held.load(Relaxed)).saturating_add(bytes) <= self.limit.bytes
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
        self.check_room(bytes)?;
        self.budget.take(bytes)?;
        self.used += bytes;
        self.taken += bytes;
        Ok(true)
    }

    /// Counts memory that the host holds for the instance, for as long as the result is kept.
    pub fn hold(&self, bytes: usize) -> wasmtime::Result<Charge> {
        self.check_room(bytes as u64)?;
        Ok(Charge::to_budget(&self.budget, bytes as u64)?.also_to(&self.held))
    }

    fn charge_image(&mut self, bytes: u64) -> wasmtime::Result<bool> {
        self.check_room(bytes)?;
        self.image = Some(ImageCharge::estimate(&self.budget, bytes)?);
        self.used += bytes;
        Ok(true)
    }

    fn check_room(&self, bytes: u64) -> Result<(), GuestError> {
        if !self.has_room(bytes) {
            let MemoryLimit { bytes, setting } = self.limit;
            let message =
                format!("the program passed its memory limit of {} MiB; raise it with {setting}", bytes / MIB);
            return Err(GuestError::OverLimit("memory", message));
        }
        Ok(())
    }
}

impl Drop for Limiter {
    fn drop(&mut self) {
        self.budget.give_back(self.taken);
    }
}

impl ResourceLimiter for Limiter {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        match std::mem::take(&mut self.expects_image) {
            true => self.charge_image(desired as u64),
            false => self.charge(desired.saturating_sub(current)),
        }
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
