//! Measures the time in which the instance waits or is frozen, for `perf_hooks`. It reads no clock until it is first asked.

use std::cell::Cell;

use wasip2::clocks::monotonic_clock;

thread_local! {
    static TOTAL: Cell<Option<u64>> = const { Cell::new(None) };
    static SINCE: Cell<Option<u64>> = const { Cell::new(None) };
}

pub fn milliseconds() -> f64 {
    let total = TOTAL.get().unwrap_or(0);
    TOTAL.set(Some(total));
    total as f64 / 1e6
}

pub fn begin() {
    SINCE.set(TOTAL.get().map(|_| monotonic_clock::now()));
}

pub fn end() {
    if let Some((since, total)) = SINCE.take().zip(TOTAL.get()) {
        TOTAL.set(Some(total + monotonic_clock::now().saturating_sub(since)));
    }
}
