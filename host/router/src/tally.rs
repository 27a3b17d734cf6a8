//! Counts how each function of a split route answers, for judging a canary.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use http::StatusCode;
use scission_model::{
    FunctionReference, Name,
    wire::{Outcomes, RouteCounts},
};

#[derive(Clone)]
pub(crate) struct Tally {
    series: u64,
    functions: BTreeMap<Name, Arc<Counters>>,
}

#[derive(Default)]
struct Counters {
    successes: AtomicU64,
    client_errors: AtomicU64,
    server_errors: AtomicU64,
}

impl Tally {
    /// Carries on from the route's earlier tally if only the weights have changed. A route that is not split has none.
    pub fn of(functions: &FunctionReference, earlier: Option<&Self>) -> Option<Self> {
        functions.names().nth(1)?;
        let same = earlier.filter(|earlier| earlier.functions.keys().eq(functions.names()));
        Some(same.cloned().unwrap_or_else(|| Self {
            series: fastrand::u64(..),
            functions: functions.names().map(|name| (name.clone(), Arc::default())).collect(),
        }))
    }

    pub fn begin(&self, function: &Name) -> Option<Pending> {
        Some(Pending { counters: self.functions.get(function)?.clone(), status: None })
    }

    pub fn read(&self) -> RouteCounts {
        let read = |counters: &Counters| {
            let (client_errors, server_errors) =
                (counters.client_errors.load(Relaxed), counters.server_errors.load(Relaxed));
            let requests = counters.successes.load(Relaxed) + client_errors + server_errors;
            Outcomes { requests, client_errors, server_errors }
        };
        let functions = self.functions.iter().map(|(name, counters)| (name.clone(), read(counters))).collect();
        RouteCounts { series: self.series, functions }
    }
}

/// A request that is counted when this is dropped. One whose caller left without an answer counts as a client error,
/// so that a function which hangs does not look healthy.
pub(crate) struct Pending {
    counters: Arc<Counters>,
    status: Option<StatusCode>,
}

impl Pending {
    pub fn finish(mut self, status: StatusCode) {
        self.status = Some(status);
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        let counter = match self.status.map(|status| status.as_u16()) {
            Some(..400) => &self.counters.successes,
            Some(400..500) | None => &self.counters.client_errors,
            Some(500..) => &self.counters.server_errors,
        };
        counter.fetch_add(1, Relaxed);
    }
}
