//! The function host's totals. No label holds a name that a user chose.

use prometheus_client::{
    metrics::{counter::Counter, family::Family, gauge::Gauge},
    registry::Registry,
};
use scission_api::Durations;
use scission_model::{Fault, FaultKind};
use scission_sandbox::GuestError;

use super::room::Capacity;

pub(crate) struct Metrics {
    pub starts: Counter,
    pub resumes: Counter,
    pub start_durations: Durations,
    pub instances: Gauge,
    pub memory_bytes: Gauge,
    limits_hit: Family<[(&'static str, &'static str); 1], Counter>,
}

impl Metrics {
    pub fn register(metrics: &mut Registry, capacity: Capacity) -> Self {
        let mut gauge = |name, help, value: u64| {
            let gauge = Gauge::default();
            gauge.set(value.try_into().unwrap_or(i64::MAX));
            metrics.register(name, help, gauge.clone());
            gauge
        };
        gauge("instance_slots", "The most function instances at once", capacity.instances.into());
        gauge("instance_memory_limit_bytes", "The most memory for all instances together", capacity.memory_bytes);
        let instances = gauge("instances", "Function instances in memory", 0);
        let memory_bytes = gauge("instance_memory_bytes", "The memory of all instances together", 0);
        let (starts, resumes, limits_hit) = (Counter::default(), Counter::default(), Family::default());
        metrics.register("snapshot_resumes", "Function instances started from a snapshot", resumes.clone());
        metrics.register("instance_starts", "Function instances started", starts.clone());
        metrics.register("limits_hit", "Requests that a limit stopped", limits_hit.clone());
        let start_durations = Durations::register(metrics, "cold_start_duration", "How long instances took to start");
        Self { starts, resumes, start_durations, instances, memory_bytes, limits_hit }
    }

    /// Returns what a guest's error means for its requests, and counts the limit that it hit, if any.
    pub fn fault_of(&self, error: GuestError) -> Fault {
        let (kind, limit) = match error {
            GuestError::NoRoom(_) => (FaultKind::Busy, Some("capacity")),
            GuestError::OverLimit(limit, _) => (FaultKind::FunctionFailed, Some(limit)),
            _ => (FaultKind::FunctionFailed, None),
        };
        limit.inspect(|limit| self.count_limit(limit));
        Fault::new(kind, error)
    }

    pub fn count_limit(&self, limit: &'static str) {
        self.limits_hit.get_or_create(&[("limit", limit)]).inc();
    }
}
