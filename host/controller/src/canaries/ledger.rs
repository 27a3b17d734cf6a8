//! Turns the routers' running totals into the answers of one interval. No answer is counted twice.

use std::collections::HashMap;

use scission_model::{
    CanarySpec,
    wire::{Outcomes, RouteCounts},
};

use super::judge::Sample;

#[derive(Default)]
pub(super) struct Ledger {
    /// The last totals of each series. They are kept while a router is silent, so that it can catch up.
    totals: HashMap<u64, Sample>,
    /// What has been counted since this was last reset.
    pub sample: Sample,
}

fn add_growth(sum: &mut Outcomes, before: Outcomes, now: Outcomes) {
    sum.requests += now.requests.saturating_sub(before.requests);
    sum.client_errors += now.client_errors.saturating_sub(before.client_errors);
    sum.server_errors += now.server_errors.saturating_sub(before.server_errors);
}

impl Ledger {
    /// A series counts only from its first report, because its earlier answers may be from before the canary.
    pub fn record(&mut self, spec: &CanarySpec, reports: &[RouteCounts]) {
        for report in reports {
            let [old, new] = spec.functions().map(|name| report.functions.get(name).copied().unwrap_or_default());
            if let Some(before) = self.totals.insert(report.series, Sample { old, new }) {
                add_growth(&mut self.sample.old, before.old, old);
                add_growth(&mut self.sample.new, before.new, new);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn routers_that_restart_or_miss_a_poll_are_counted_once() {
        let [route, old, new] = ["r", "v1", "v2"].map(|name| name.parse().unwrap());
        let (spec, mut ledger) = (CanarySpec::new(route, old, new), Ledger::default());
        let mut poll = |totals: &[(u64, u64)]| {
            let report = |&(series, requests): &(u64, u64)| {
                let outcomes = Outcomes { requests, client_errors: 0, server_errors: requests };
                RouteCounts { series, functions: [(spec.newfunction.clone(), outcomes)].into() }
            };
            ledger.record(&spec, &totals.iter().map(report).collect::<Vec<_>>());
            std::mem::take(&mut ledger.sample).new.server_errors
        };
        assert_eq!(poll(&[(1, 500)]), 0);
        assert_eq!(poll(&[(1, 510), (2, 700)]), 10);
        assert_eq!(poll(&[(2, 705)]), 5);
        assert_eq!(poll(&[]), 0);
        assert_eq!(poll(&[(1, 530), (3, 1)]), 20);
        assert_eq!(poll(&[(1, 530), (3, 4)]), 3);
    }
}
