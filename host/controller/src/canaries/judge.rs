//! Judges a new function by its answers and the old function's. Nothing here does I/O.
//!
//! The failure share is the new function's share of 5xx answers, plus the amount by which its share of 4xx answers
//! exceeds the old function's. Callers cause 4xx answers in both, so chance alone makes the two shares differ, and a
//! difference counts only as far as the samples prove it.

use scission_model::{CanarySpec, wire::Outcomes};

/// How many standard deviations are allowed for chance. This is high because one canary is judged many times.
const DEVIATIONS: f64 = 3.0;
/// A function is not rolled back before its interval ends on fewer requests than this.
const ENOUGH_TO_STOP_EARLY: u64 = 20;
/// Once chance accounts for less than this share, more requests would tell little.
const NEGLIGIBLE: f64 = 0.02;
/// Stands for the old function's share of 4xx answers when it gets no requests.
const ASSUMED_CLIENT_ERRORS: f64 = 0.5;

/// The answers that are being judged.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Sample {
    pub old: Outcomes,
    pub new: Outcomes,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Pass,
    Fail,
    NoRequests,
    /// The 4xx answers put the function over the threshold, but they may be chance.
    TooFewRequests,
}

/// A measured share, and how far below and above it the true one may lie, by Wilson's score interval.
struct Share {
    value: f64,
    below: f64,
    above: f64,
}

impl Share {
    fn of(part: u64, whole: u64) -> Self {
        if whole == 0 {
            return Self { value: 0.0, below: 0.0, above: 1.0 };
        }
        let (whole, square) = (whole as f64, DEVIATIONS * DEVIATIONS);
        let value = (part as f64 / whole).min(1.0);
        let centre = (value * whole + square / 2.0) / (whole + square);
        let radius = DEVIATIONS * (value * (1.0 - value) * whole + square / 4.0).sqrt() / (whole + square);
        Self { value, below: value - (centre - radius), above: centre + radius - value }
    }
}

/// The parts of the failure share.
struct Failures {
    server: Share,
    /// By how much the new function's share of 4xx answers exceeds the old one's.
    excess: f64,
    /// How much of the excess may be chance, by Newcombe's method.
    doubt: f64,
}

impl Failures {
    fn proven_excess(&self) -> f64 {
        (self.excess - self.doubt).max(0.0)
    }
}

fn is_over(share: f64, percentage: f64) -> bool {
    // The margin keeps rounding from putting a share that equals the threshold over it.
    share * 100.0 > percentage + 1e-9
}

impl Sample {
    fn failures(&self, weight: u16) -> Failures {
        let new = Share::of(self.new.client_errors, self.new.requests);
        let old = match weight {
            100 => Share { value: ASSUMED_CLIENT_ERRORS, below: 0.0, above: 0.0 },
            _ => Share::of(self.old.client_errors, self.old.requests),
        };
        Failures {
            server: Share::of(self.new.server_errors, self.new.requests),
            excess: (new.value - old.value).max(0.0),
            doubt: new.below.hypot(old.above),
        }
    }

    /// Judges a whole interval, in which the new function had this weight.
    pub fn judge(&self, weight: u16, threshold: u16) -> Verdict {
        let (failures, threshold) = (self.failures(weight), f64::from(threshold));
        if self.new.requests == 0 {
            Verdict::NoRequests
        } else if is_over(failures.server.value + failures.proven_excess(), threshold) {
            Verdict::Fail
        } else if is_over(failures.server.value + failures.excess, threshold) && failures.doubt > NEGLIGIBLE {
            Verdict::TooFewRequests
        } else {
            Verdict::Pass
        }
    }

    /// Returns whether the function is so far over the threshold that the rest of the interval need not be waited for.
    pub fn is_plainly_bad(&self, weight: u16, threshold: u16) -> bool {
        let (failures, threshold) = (self.failures(weight), f64::from(threshold));
        let least = failures.server.value - failures.server.below + failures.proven_excess();
        self.new.requests >= ENOUGH_TO_STOP_EARLY && is_over(least, (2.0 * threshold).min((threshold + 100.0) / 2.0))
    }

    /// Gives the figures of a failure.
    pub fn describe(&self, spec: &CanarySpec, weight: u16) -> String {
        let (Self { old, new }, failures) = (self, self.failures(weight));
        let CanarySpec { newfunction, oldfunction, failurethreshold, .. } = spec;
        let comparison = match failures.excess > 0.0 {
            false => String::new(),
            true if weight == 100 => format!(", and {} got a 4xx (only those beyond half count)", new.client_errors),
            true => format!(
                ", and {} got a 4xx, against {} of {} for \"{oldfunction}\"",
                new.client_errors, old.client_errors, old.requests
            ),
        };
        format!(
            "\"{newfunction}\" failed {:.1}% of its requests at weight {weight}, over the threshold of \
             {failurethreshold}%: {} of {} got a 5xx{comparison}",
            (failures.server.value + failures.excess) * 100.0,
            new.server_errors,
            new.requests,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::{Verdict::*, *};

    /// Each array has the requests, the 4xx answers and the 5xx answers.
    fn sample(old: [u64; 3], new: [u64; 3]) -> Sample {
        let [old, new] = [old, new].map(|[requests, client_errors, server_errors]| Outcomes {
            requests,
            client_errors,
            server_errors,
        });
        Sample { old, new }
    }

    #[test]
    fn server_errors_fail_only_over_the_threshold() {
        for threshold in 0..100 {
            let errors = u64::from(threshold);
            assert_eq!(sample([400, 0, 0], [100, 0, errors]).judge(20, threshold), Pass);
            assert_eq!(sample([400, 0, 0], [100, 0, errors + 1]).judge(20, threshold), Fail);
        }
        assert_eq!(sample([0, 0, 0], [1, 0, 1]).judge(20, 10), Fail);
        assert_eq!(sample([400, 0, 400], [100, 0, 100]).judge(20, 10), Fail);
        assert_eq!(sample([400, 0, 400], [100, 0, 0]).judge(20, 10), Pass);
        assert_eq!(sample([400, 0, 0], [100, 50, 50]).judge(20, 100), Pass);
        assert_eq!(sample([400, 0, 0], [0, 0, 0]).judge(20, 10), NoRequests);
    }

    #[test]
    fn client_errors_count_only_beyond_the_old_functions() {
        assert_eq!(sample([400, 360, 0], [100, 92, 0]).judge(20, 10), Pass);
        assert_eq!(sample([4, 4, 0], [1, 1, 0]).judge(20, 0), Pass);
        assert_eq!(sample([20, 0, 0], [5, 5, 0]).judge(20, 10), Fail);
        assert_eq!(sample([400, 200, 0], [100, 100, 0]).judge(20, 10), Fail);
        // Neither part is over the threshold by itself.
        assert_eq!(sample([4000, 0, 0], [1000, 80, 80]).judge(20, 10), Fail);
        // Fewer 4xx answers do not make up for 5xx ones.
        assert_eq!(sample([400, 200, 0], [100, 0, 20]).judge(20, 10), Fail);
    }

    #[test]
    fn a_difference_that_may_be_chance_needs_more_requests() {
        assert_eq!(sample([4, 0, 0], [1, 1, 0]).judge(20, 10), TooFewRequests);
        assert_eq!(sample([40, 16, 0], [10, 7, 0]).judge(20, 10), TooFewRequests);
        assert_eq!(sample([0, 0, 0], [50, 50, 0]).judge(99, 10), TooFewRequests);
        assert_eq!(sample([400_000, 200_000, 0], [100_000, 50_100, 0]).judge(20, 0), Pass);
    }

    #[test]
    fn with_all_the_requests_only_client_errors_beyond_half_count() {
        assert_eq!(sample([0, 0, 0], [100, 50, 0]).judge(100, 10), Pass);
        assert_eq!(sample([0, 0, 0], [100, 100, 0]).judge(100, 10), Fail);
        assert_eq!(sample([0, 0, 0], [2, 2, 0]).judge(100, 10), TooFewRequests);
        assert_eq!(sample([0, 0, 0], [100, 0, 11]).judge(100, 10), Fail);
    }

    #[test]
    fn only_a_plainly_bad_function_is_stopped_early() {
        assert!(sample([80, 0, 0], [20, 0, 20]).is_plainly_bad(20, 10));
        assert!(sample([80, 0, 0], [20, 20, 0]).is_plainly_bad(20, 10));
        assert!(sample([800, 0, 0], [200, 0, 200]).is_plainly_bad(20, 80));
        assert!(!sample([80, 0, 0], [19, 0, 19]).is_plainly_bad(20, 10));
        assert!(!sample([4000, 0, 0], [1000, 0, 150]).is_plainly_bad(20, 10));
        assert!(!sample([80, 80, 0], [20, 20, 0]).is_plainly_bad(20, 10));
        assert!((0..500).all(|requests| !sample([requests, 0, 0], [requests, 0, 0]).is_plainly_bad(50, 0)));
    }

    #[test]
    fn a_failure_is_described_with_its_figures() {
        let [route, old, new] = ["r", "v1", "v2"].map(|name| name.parse().unwrap());
        assert_eq!(
            sample([400, 40, 0], [100, 60, 5]).describe(&CanarySpec::new(route, old, new), 20),
            "\"v2\" failed 55.0% of its requests at weight 20, over the threshold of 10%: 5 of 100 got a 5xx, and 60 \
             got a 4xx, against 40 of 400 for \"v1\""
        );
    }
}
