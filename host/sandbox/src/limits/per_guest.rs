//! The CPU and memory that one guest may use. Its disk quota comes with its directories.

use std::sync::Arc;

use scission_model::Name;

use super::{
    budget::MemoryBudget,
    clock::CpuShare,
    memory::{Limiter, MemoryLimit},
};

#[derive(Clone)]
pub struct Limits {
    pub memory: MemoryLimit,
    /// The guest's memory also counts against this, which it shares with others.
    pub budget: Arc<MemoryBudget>,
    /// Set to throttle the guest.
    pub cpu: Option<Arc<CpuShare>>,
    /// Set for a function, whose namespace then competes with the others for CPU permits.
    pub namespace: Option<Name>,
}

impl Limits {
    pub(crate) fn limiter(&self) -> Limiter {
        Limiter::new(self.memory, self.budget.clone())
    }
}
