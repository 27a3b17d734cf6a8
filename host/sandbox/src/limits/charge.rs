//! Memory that the host holds for a guest, such as a socket's buffers.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use super::budget::MemoryBudget;
use crate::error::GuestError;

/// Counts against a budget, and perhaps an instance's limit, until it is dropped.
pub struct Charge {
    bytes: u64,
    budget: Arc<MemoryBudget>,
    /// The sum of the instance's charges.
    instance: Option<Arc<AtomicU64>>,
}

impl Charge {
    /// For memory that belongs to no single instance.
    pub(crate) fn to_budget(budget: &Arc<MemoryBudget>, bytes: u64) -> Result<Self, GuestError> {
        budget.take(bytes)?;
        Ok(Self { bytes, budget: budget.clone(), instance: None })
    }

    pub(super) fn also_to(mut self, instance: &Arc<AtomicU64>) -> Self {
        instance.fetch_add(self.bytes, Relaxed);
        self.instance = Some(instance.clone());
        self
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.budget.give_back(self.bytes);
        if let Some(instance) = &self.instance {
            instance.fetch_sub(self.bytes, Relaxed);
        }
    }
}
