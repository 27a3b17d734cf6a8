//! QuickJS starts a collection by the size of its own heap, which leaves out the memories and code that its objects hold.

use std::cell::Cell;

use rquickjs::Ctx;
use wasmi::{ResourceLimiter, errors::LimiterError};

/// Small beside the default memory limit, yet enough that most instantiations need no collection.
const MOST_UNCOLLECTED_BYTES: usize = 8 << 20;

thread_local! {
    static ALLOCATED_BYTES: Cell<usize> = const { Cell::new(0) };
}

pub fn count(bytes: usize) {
    ALLOCATED_BYTES.set(ALLOCATED_BYTES.get().saturating_add(bytes));
}

pub fn collect_if_due(ctx: &Ctx<'_>) {
    if ALLOCATED_BYTES.get() > MOST_UNCOLLECTED_BYTES {
        ALLOCATED_BYTES.set(0);
        ctx.run_gc();
    }
}

/// Counts what a store allocates. It refuses nothing, because the function's memory limit does that.
pub struct Counter;

impl ResourceLimiter for Counter {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool, LimiterError> {
        count(desired.saturating_sub(current));
        Ok(true)
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool, LimiterError> {
        count(desired.saturating_sub(current).saturating_mul(size_of::<u32>()));
        Ok(true)
    }

    fn instances(&self) -> usize {
        usize::MAX
    }

    fn tables(&self) -> usize {
        usize::MAX
    }

    fn memories(&self) -> usize {
        usize::MAX
    }
}
