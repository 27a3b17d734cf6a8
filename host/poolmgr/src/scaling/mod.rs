//! Decides how many pods a container function should have. The number grows at once, but shrinks only to the most
//! that the function needed within its idle timeout.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use scission_model::FunctionSpec;

const DEFAULT_REQUESTS_PER_POD: u32 = 10;

#[derive(Default)]
pub struct Scaler {
    /// How many pods were needed, and when. An entry is dropped once a later one is at least as large, so the first
    /// entry is the largest.
    needs: VecDeque<(Instant, u16)>,
}

/// Returns the number of pods needed for this many concurrent requests. `requests` may be an average.
pub fn pods_for(requests: f64, function: &FunctionSpec) -> u16 {
    let scale = function.scale();
    let pods = (requests / f64::from(function.requests_per_pod.unwrap_or(DEFAULT_REQUESTS_PER_POD))).ceil() as u16;
    pods.min(scale.max_pods()).max(scale.min_pods())
}

impl Scaler {
    /// Records that the function needs this many pods now.
    pub fn record(&mut self, now: Instant, pods: u16) {
        self.needs.retain(|(_, earlier)| *earlier > pods);
        self.needs.push_back((now, pods));
    }

    /// Returns the largest need within the idle timeout, or the latest need if all are older.
    pub fn target(&mut self, now: Instant, idle_timeout: Duration) -> u16 {
        while self.needs.len() > 1 && self.needs.pop_front_if(|(then, _)| now - *then > idle_timeout).is_some() {}
        self.needs.front().map_or(0, |(_, pods)| *pods)
    }
}

#[cfg(test)]
mod tests;
