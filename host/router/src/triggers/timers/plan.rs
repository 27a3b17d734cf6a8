//! Decides what a timer's status should be at a given time, and whether a run starts. Nothing here does I/O.

use jiff::{SignedDuration, Timestamp};
use scission_model::{FunctionSpec, Key, Schedule, Spec, Timer, TimerLease, TimerRun, TimerStatus, Truth};

/// A tick counts as missed if no router starts it within this time.
const MAX_LATENESS: SignedDuration = SignedDuration::from_secs(5);
/// A run counts as lost if its router does not renew the lease within this time.
pub(super) const LEASE: SignedDuration = SignedDuration::from_secs(15);
/// One step counts at most this many missed ticks, so after a long outage the count is a lower bound.
const MAX_COUNTED: usize = 10_000;

pub(super) struct Step {
    pub status: TimerStatus,
    /// The tick to run, provided that this router succeeds in writing the status.
    pub run: Option<Timestamp>,
}

pub(super) fn step(timer: &Timer, missing_function: Option<Key>, now: Timestamp) -> Step {
    let (mut status, generation) = (timer.status.clone(), timer.metadata.generation);
    if let Some(lost) = status.running.take_if(|lease| lease.until <= now) {
        status.last_run = Some(TimerRun { tick: lost.tick, status: None, request_id: String::new(), milliseconds: 0 });
    }
    let is_new = status.readiness.current(&timer.metadata).is_none();
    let checked = if is_new || status.next_run.is_none() { timer.validate() } else { Ok(()) };
    let schedule = match checked.and_then(|()| timer.schedule()) {
        Ok(schedule) => schedule,
        Err(error) => {
            status.readiness.set(generation, Truth::False, "Invalid", error.message);
            return Step { status: TimerStatus { next_run: None, requested: None, ..status }, run: None };
        }
    };
    match missing_function {
        Some(key) => {
            status.readiness.set(generation, Truth::False, "FunctionNotFound", FunctionSpec::not_found(&key).message)
        }
        None => status.readiness.set(generation, Truth::True, "Scheduled", ""),
    }
    if is_new || status.next_run.is_none() {
        status.next_run = schedule.after(now);
    }

    let mut run = None;
    for tick in [status.requested.take(), take_due(&mut status, &schedule, now)].into_iter().flatten() {
        if status.running.is_some() {
            (status.overlapped, status.last_skipped) = (status.overlapped + 1, Some(tick));
        } else {
            (status.running, run) = (Some(TimerLease { tick, until: now + LEASE }), Some(tick));
        }
    }
    Step { status, run }
}

/// Returns the latest tick that is due, unless it is too late to run. Every other due tick is counted as missed.
fn take_due(status: &mut TimerStatus, schedule: &Schedule, now: Timestamp) -> Option<Timestamp> {
    let first = status.next_run.filter(|first| *first <= now)?;
    let ticks_from = |start| std::iter::successors(start, |tick| schedule.after(*tick)).take_while(|tick| *tick <= now);
    let due = ticks_from(schedule.after(now - MAX_LATENESS).map(|recent| recent.max(first))).last();
    for missed in ticks_from(Some(first)).take(MAX_COUNTED).filter(|tick| Some(*tick) != due) {
        (status.missed, status.last_skipped) = (status.missed + 1, Some(missed));
    }
    status.next_run = schedule.after(now);
    due
}

#[cfg(test)]
mod tests {
    use scission_model::{FunctionReference, TimerSpec};

    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    /// Returns the runs that start if a router looks at the timer at each of these times, and no run ever ends.
    fn runs(cron: &str, times: &[i64]) -> (Vec<i64>, TimerStatus) {
        let (key, empty): (Key, _) = ("a/b".parse().unwrap(), String::new);
        let functionref = FunctionReference::to(&key.name);
        let mut timer = Timer::new(
            key,
            TimerSpec {
                cron: cron.into(),
                time_zone: empty(),
                functionref,
                method: empty(),
                subpath: empty(),
                invocation_mode: Default::default(),
            },
        );
        let mut runs = Vec::new();
        for time in times {
            let Step { status, run } = step(&timer, None, at(*time));
            timer.status = status;
            runs.extend(run.map(Timestamp::as_second));
        }
        (runs, timer.status)
    }

    #[test]
    fn a_tick_is_taken_once() {
        assert_eq!(runs("@every 1m", &[1, 59, 60, 60, 61]).0, [60]);
    }

    #[test]
    fn ticks_during_an_outage_are_missed_and_not_made_up() {
        let (runs, status) = runs("@every 1m", &[1, 200, 301]);
        assert_eq!((runs, status.missed, status.last_skipped), (vec![300], 4, Some(at(240))));
    }

    #[test]
    fn ticks_during_a_run_are_skipped_until_its_lease_lapses() {
        let (runs, status) = runs("@every 10s", &[1, 10, 20, 30]);
        assert_eq!((runs, status.overlapped), (vec![10, 30], 1));
        assert_eq!(status.last_run.map(|lost| (lost.tick, lost.status)), Some((at(10), None)));
    }
}
