//! How many pods a container function should have. It grows at once, and shrinks only to the most
//! that it needed within its idle timeout.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use scission_model::FunctionSpec;

const DEFAULT_REQUESTS_PER_POD: u32 = 10;

#[derive(Default)]
pub struct Scaler {
    /// Each need that no later one has matched, so the first is the greatest.
    needs: VecDeque<(Instant, u16)>,
}

/// The pods for this many requests at once, which may be an average.
pub fn pods_for(requests: f64, function: &FunctionSpec) -> u16 {
    let scale = &function.invoke_strategy.execution_strategy;
    let pods = (requests / f64::from(function.requests_per_pod.unwrap_or(DEFAULT_REQUESTS_PER_POD))).ceil() as u16;
    pods.min(scale.most_pods()).max(scale.least_pods())
}

impl Scaler {
    pub fn record(&mut self, now: Instant, pods: u16) {
        self.needs.retain(|(_, earlier)| *earlier > pods);
        self.needs.push_back((now, pods));
    }

    pub fn target(&mut self, now: Instant, idle_timeout: Duration) -> u16 {
        while self.needs.len() > 1 && self.needs.pop_front_if(|(then, _)| now - *then > idle_timeout).is_some() {}
        self.needs.front().map_or(0, |(_, pods)| *pods)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_grows_at_once_and_shrinks_step_by_step_after_the_idle_timeout() {
        let (mut scaler, start) = (Scaler::default(), Instant::now());
        let targets = [1, 4, 2, 2, 0, 0, 0].into_iter().zip(0..).map(|(pods, second)| {
            let now = start + Duration::from_secs(second);
            scaler.record(now, pods);
            scaler.target(now, Duration::from_secs(2))
        });
        assert_eq!(targets.collect::<Vec<_>>(), [1, 4, 4, 4, 2, 2, 0]);
    }

    #[test]
    fn any_use_needs_a_pod_and_the_bounds_hold() {
        let mut function = FunctionSpec::default();
        assert_eq!([0.0, 0.001, 10.0, 11.0, 1e9].map(|requests| pods_for(requests, &function)), [0, 1, 1, 2, 10]);
        let scale = &mut function.invoke_strategy.execution_strategy;
        (scale.min_scale, scale.max_scale) = (Some(2), Some(3));
        assert_eq!([0.0, 100.0].map(|requests| pods_for(requests, &function)), [2, 3]);
    }
}
