//! The router's metrics. No label holds a name that a user chose, so the number of series is bounded.

use std::time::Duration;

use http::StatusCode;
use prometheus_client::{
    metrics::{counter::Counter, family::Family},
    registry::Registry,
};
use scission_api::Durations;
use scission_model::FaultKind;

pub(crate) struct Metrics {
    /// One counter for each class of status, from 1xx to 5xx.
    responses: [Counter; 5],
    durations: Durations,
    faults: Family<[(&'static str, String); 1], Counter>,
    ticks: Family<[(&'static str, &'static str); 1], Counter>,
}

impl Metrics {
    pub fn register(metrics: &mut Registry) -> Self {
        let responses = std::array::from_fn(|index| {
            let counter = Counter::default();
            let class = ("status".into(), format!("{}xx", index + 1).into());
            metrics.sub_registry_with_label(class).register("responses", "Responses from the router", counter.clone());
            counter
        });
        let (faults, ticks) = (Family::default(), Family::default());
        metrics.register("faults", "Requests that the platform answered in a function's place", faults.clone());
        metrics.register("timer_ticks", "Timers' ticks, by what became of them", ticks.clone());
        let durations = Durations::register(metrics, "request_duration", "The time until a response began");
        Self { responses, durations, faults, ticks }
    }

    pub fn count_response(&self, status: StatusCode, latency: Duration) {
        self.durations.observe(latency);
        self.responses.get(usize::from(status.as_u16() / 100 - 1)).map(Counter::inc);
    }

    pub fn count_fault(&self, kind: FaultKind) {
        self.faults.get_or_create(&[("reason", format!("{kind:?}"))]).inc();
    }

    pub fn count_ticks(&self, result: &'static str, count: u64) {
        self.ticks.get_or_create(&[("result", result)]).inc_by(count);
    }
}
