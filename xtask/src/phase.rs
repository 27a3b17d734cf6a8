//! Timing the phases of a long task, so that a slow run shows where its time went.

use std::{
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

static FINISHED: Mutex<Vec<(&str, Duration)>> = Mutex::new(Vec::new());

/// Phases must not nest, or the total would count time twice.
pub fn phase<T>(name: &'static str, work: impl FnOnce() -> T) -> T {
    eprintln!("==> {name}");
    let began = Instant::now();
    let result = work();
    eprintln!("<== {name}: {}", minutes(began.elapsed()));
    FINISHED.lock().unwrap_or_else(PoisonError::into_inner).push((name, began.elapsed()));
    result
}

pub fn print_summary() {
    let phases = FINISHED.lock().unwrap_or_else(PoisonError::into_inner);
    if !phases.is_empty() {
        eprintln!("\nTime by phase (minutes:seconds)");
        let total = ("total", phases.iter().map(|(_, took)| *took).sum());
        phases.iter().chain([&total]).for_each(|(name, took)| eprintln!("{:>7}  {name}", minutes(*took)));
    }
}

fn minutes(time: Duration) -> String {
    format!("{}:{:02}", time.as_secs() / 60, time.as_secs() % 60)
}
