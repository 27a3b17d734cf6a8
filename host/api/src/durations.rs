//! A histogram of durations. Every request writes to one, so unlike prometheus-client's it takes no lock.

use std::{
    fmt,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use prometheus_client::{
    encoding::{EncodeMetric, MetricEncoder, NoLabelSet},
    metrics::MetricType,
    registry::{Registry, Unit},
};

/// The buckets' upper bounds in seconds, which span from a warm request to a long build.
const BOUNDS: [f64; 14] =
    [0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 120.0, f64::INFINITY];

#[derive(Debug, Default)]
struct Counts {
    buckets: [AtomicU64; BOUNDS.len()],
    micros: AtomicU64,
}

#[derive(Debug, Clone, Default)]
pub struct Durations(Arc<Counts>);

impl Durations {
    pub fn register(metrics: &mut Registry, name: &str, help: &str) -> Self {
        let durations = Self::default();
        metrics.register_with_unit(name, help, Unit::Seconds, durations.clone());
        durations
    }

    pub fn observe(&self, duration: Duration) {
        let seconds = duration.as_secs_f64();
        self.0.buckets[BOUNDS.partition_point(|bound| *bound < seconds)].fetch_add(1, Relaxed);
        self.0.micros.fetch_add(duration.as_micros() as u64, Relaxed);
    }
}

impl EncodeMetric for Durations {
    fn encode(&self, mut encoder: MetricEncoder) -> fmt::Result {
        let buckets: Vec<_> = BOUNDS.into_iter().zip(self.0.buckets.iter().map(|count| count.load(Relaxed))).collect();
        let (sum, count) = (self.0.micros.load(Relaxed) as f64 / 1e6, buckets.iter().map(|(_, count)| count).sum());
        encoder.encode_histogram::<NoLabelSet>(sum, count, &buckets, None)
    }

    fn metric_type(&self) -> MetricType {
        MetricType::Histogram
    }
}
