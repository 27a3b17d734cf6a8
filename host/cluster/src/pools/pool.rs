//! What is known of one pool's workers, and the decision to grow or shrink it. Nothing here does I/O or reads a clock.

use std::{collections::HashMap, sync::Arc, time::Duration};

use scission_model::{Name, wire::Usage};
use scission_poolmgr::placement::{self, Pressure, Worker};
use tokio::time::Instant;

use crate::pods::Pod;

/// If a pod that was chosen for removal is still ready after this long, Kubernetes has removed another pod instead,
/// and this one is used again.
const LEAVING_TIMEOUT: Duration = Duration::from_secs(10);

/// How many pods a pool may have. If the two conflict, `min` wins.
#[derive(Debug, Clone, Copy)]
pub(super) struct Bounds {
    pub min: u16,
    pub max: u16,
}

#[derive(Debug, PartialEq)]
pub(super) struct Resize {
    pub replicas: u16,
    /// The pod that Kubernetes should remove, if the pool shrinks.
    pub leaving: Option<String>,
}

#[derive(Default)]
pub(super) struct Pool {
    pub workers: Vec<Worker>,
    /// Since when the pool has had more pods than it needs.
    pub spare_since: Option<Instant>,
    /// Each pod's latest usage report, and when it came.
    reports: HashMap<String, (Instant, Usage)>,
    /// The last pod that was chosen for removal, and when. The watch may still show it as ready.
    leaving: Option<(String, Instant)>,
}

impl Pool {
    /// Makes the workers match the ready pods. A pod that was not known, as after a change of leader, keeps the
    /// functions that its annotation lists.
    pub fn sync_workers(&mut self, ready: &[Arc<Pod>], now: Instant) {
        let mut known: HashMap<_, _> = self.workers.drain(..).map(|worker| (worker.name.clone(), worker)).collect();
        let adopt =
            |pod: &Arc<Pod>| Worker { name: pod.name.clone(), functions: pod.functions.clone(), ..Worker::default() };
        self.leaving.take_if(|(_, chosen)| now - *chosen > LEAVING_TIMEOUT);
        let staying = ready.iter().filter(|pod| self.leaving.as_ref().is_none_or(|(name, _)| *name != pod.name));
        self.workers = staying.map(|pod| known.remove(&pod.name).unwrap_or_else(|| adopt(pod))).collect();
        self.reports.retain(|name, _| !known.contains_key(name));
    }

    pub fn has_reported(&self, pod: &str) -> bool {
        self.reports.contains_key(pod)
    }

    /// Works out a worker's load and its functions' activity from the difference between this report and its last.
    pub fn record(&mut self, pod: &str, usage: Usage, now: Instant) {
        let Some(worker) = self.workers.iter_mut().find(|worker| worker.name == pod) else { return };
        worker.load = usage.fullness;
        if let Some((then, before)) = self.reports.get(pod) {
            let cpu = (usage.cpu_seconds_per_core - before.cpu_seconds_per_core) / (now - *then).as_secs_f64();
            worker.load = worker.load.max(cpu);
            let growth = |(name, busy): (&Name, &u64)| {
                (name.clone(), busy.saturating_sub(before.busy_micros.get(name).copied().unwrap_or(0)))
            };
            worker.activity = usage.busy_micros.iter().map(growth).filter(|(_, time)| *time > 0).collect();
        }
        self.reports.insert(pod.into(), (now, usage));
    }

    /// Decides how many pods the pool should have. It grows at once, and shrinks only after it has had a pod to
    /// spare for `delay`. When it shrinks, the leaving pod's functions move to the other workers.
    pub fn resize(
        &mut self,
        current: u16,
        bounds: Bounds,
        pressure: Pressure,
        delay: Duration,
        now: Instant,
    ) -> Resize {
        let mut replicas = current.max(bounds.min);
        // While pods are starting or stopping, their usage says little about what the pool needs.
        let is_steady = replicas > 0 && self.workers.len() == usize::from(replicas);
        if is_steady && pressure == Pressure::High && replicas < bounds.max {
            replicas += 1;
        }
        let needs_fewer = if replicas == 1 { self.is_idle() } else { pressure == Pressure::Low };
        let has_spare = is_steady && replicas > bounds.min && needs_fewer;
        self.spare_since = has_spare.then_some(self.spare_since.unwrap_or(now));
        if self.spare_since.take_if(|since| now - *since >= delay).is_none() {
            return Resize { replicas, leaving: None };
        }
        let leaving = placement::vacate(&mut self.workers);
        self.leaving = leaving.clone().map(|name| (name, now));
        Resize { replicas: replicas - 1, leaving }
    }

    fn is_idle(&self) -> bool {
        self.reports.values().all(|(_, usage)| usage.fullness == 0.0)
            && self.workers.iter().all(|worker| worker.activity.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);
    const DELAY: Duration = Duration::from_secs(60);

    fn pods(names: &[&str]) -> Vec<Arc<Pod>> {
        names.iter().map(|name| Arc::new(Pod { name: name.to_string(), ..Pod::default() })).collect()
    }

    fn pool_of(names: &[&str], now: Instant) -> Pool {
        let mut pool = Pool::default();
        pool.sync_workers(&pods(names), now);
        pool
    }

    fn usage(fullness: f64, cpu_seconds_per_core: f64, busy: u64) -> Usage {
        Usage { fullness, cpu_seconds_per_core, busy_micros: [("f".parse().unwrap(), busy)].into() }
    }

    #[test]
    fn a_pool_grows_within_its_bounds_and_only_when_all_its_pods_are_ready() {
        let now = Instant::now();
        for (current, min, max, expected) in [(1, 1, 3, 2), (1, 1, 1, 1), (2, 1, 3, 2), (0, 0, 3, 0), (1, 5, 3, 5)] {
            let resize = pool_of(&["a"], now).resize(current, Bounds { min, max }, Pressure::High, DELAY, now);
            assert_eq!(resize, Resize { replicas: expected, leaving: None }, "{current} pods, of {min} to {max}");
        }
    }

    #[test]
    fn a_pool_shrinks_only_after_an_unbroken_delay() {
        let (start, bounds) = (Instant::now(), Bounds { min: 1, max: 3 });
        let mut pool = pool_of(&["a", "b"], start);
        let (low, steady) = (Pressure::Low, Pressure::Steady);
        for (second, pressure, expected) in [(0, low, 2), (30, steady, 2), (31, low, 2), (90, low, 2), (92, low, 1)] {
            let resize = pool.resize(2, bounds, pressure, DELAY, start + SECOND * second);
            assert_eq!(resize.replicas, expected, "at {second} s");
        }
    }

    #[test]
    fn the_last_pod_goes_only_when_it_is_idle_and_the_bounds_allow() {
        let now = Instant::now();
        for (fullness, busy, min, expected) in [(0.0, 0, 0, 0), (0.1, 0, 0, 1), (0.0, 5, 0, 1), (0.0, 0, 1, 1)] {
            let mut pool = pool_of(&["a"], now);
            pool.record("a", usage(0.0, 0.0, 0), now);
            pool.record("a", usage(fullness, 0.0, busy), now + SECOND);
            let resize = pool.resize(1, Bounds { min, max: 3 }, Pressure::Steady, Duration::ZERO, now + SECOND);
            assert_eq!(resize.replicas, expected, "{fullness} full, busy for {busy}, at least {min}");
        }
    }

    #[test]
    fn a_pod_that_was_to_leave_is_used_again_if_it_stays() {
        let now = Instant::now();
        let mut pool = pool_of(&["a", "b"], now);
        pool.record("a", usage(0.2, 0.0, 0), now);
        let resize = pool.resize(2, Bounds { min: 1, max: 3 }, Pressure::Low, Duration::ZERO, now);
        assert_eq!(resize, Resize { replicas: 1, leaving: Some("b".into()) });
        pool.sync_workers(&pods(&["a", "b"]), now + SECOND);
        assert_eq!(pool.workers.len(), 1);
        pool.sync_workers(&pods(&["a", "b"]), now + LEAVING_TIMEOUT + SECOND);
        assert_eq!(pool.workers.len(), 2);
    }

    #[test]
    fn load_is_the_larger_of_fullness_and_cpu_since_the_last_report() {
        let now = Instant::now();
        let mut pool = pool_of(&["a"], now);
        pool.record("a", usage(0.25, 100.0, 0), now);
        assert_eq!(pool.workers[0].load, 0.25);
        pool.record("a", usage(0.25, 101.0, 0), now + SECOND * 2);
        assert_eq!(pool.workers[0].load, 0.5);
    }

    #[test]
    fn a_pool_with_no_ready_pod_waits_for_no_deadline() {
        let (now, bounds) = (Instant::now(), Bounds { min: 0, max: 3 });
        let mut pool = pool_of(&["a"], now);
        pool.resize(1, bounds, Pressure::Low, DELAY, now);
        assert!(pool.spare_since.is_some());
        pool.sync_workers(&[], now);
        assert_eq!(pool.resize(1, bounds, Pressure::High, DELAY, now).replicas, 1);
        assert!(pool.spare_since.is_none());
    }
}
