//! Fires timers. Every router wakes for every tick, and tries to write the tick into the timer's status. Only one
//! write can succeed, and only that router calls the function, so a tick fires at most once.

mod plan;

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::body::Body;
use http::Request;
use http_body_util::BodyExt;
use jiff::Timestamp;
use parking_lot::Mutex;
use plan::{LEASE, Step};
use scission_api::{Throttle, retrying};
use scission_model::{
    Error, ErrorKind, FunctionSpec, Key, Result, Spec, Timer, TimerLease, TimerRun, TimerSpec, TimerStatus,
};
use scission_store::Table;
use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{headers::REQUEST_ID, request::Origin, router::Router};

/// A timer rereads the wall clock at least this often, because the clock can jump, as when a laptop wakes.
const LONGEST_SLEEP: Duration = Duration::from_secs(3);
const RETRY_PAUSE: Duration = Duration::from_millis(200);
const RENEW_INTERVAL: Duration = Duration::from_secs(5);

struct Timers {
    router: Arc<Router>,
    table: Table<TimerSpec>,
    /// Each timer has a task, which its entry here wakes.
    alarms: Mutex<HashMap<Key, Arc<Notify>>>,
    tasks: TaskTracker,
    shutdown: CancellationToken,
    /// One cause, such as a missing permission, usually stops every timer, so they share this.
    warnings: Throttle,
}

impl Router {
    /// Fires timers until `shutdown`, then lets runs in flight finish.
    pub async fn fire_timers(self: Arc<Self>, table: Table<TimerSpec>, shutdown: CancellationToken) {
        let timers = Arc::new(Timers {
            router: self,
            table,
            alarms: Mutex::default(),
            tasks: TaskTracker::new(),
            shutdown,
            warnings: Throttle::default(),
        });
        let woken = timers.clone();
        timers.table.listen(move |change| woken.wake(change.key));
        let woken = timers.clone();
        timers.router.functions.listen(move |change| {
            if change.old.is_none() || change.new.is_none() {
                woken.table.find(&FunctionSpec::term(change.key)).iter().for_each(|timer| woken.wake(&timer.key()));
            }
        });
        timers.shutdown.cancelled().await;
        timers.tasks.close();
        timers.tasks.wait().await;
    }
}

impl Timers {
    fn wake(self: &Arc<Self>, key: &Key) {
        let start = || {
            let alarm = Arc::new(Notify::new());
            self.tasks.spawn(self.clone().follow(key.clone(), alarm.clone()));
            alarm
        };
        self.alarms.lock().entry(key.clone()).or_insert_with(start).notify_one();
    }

    /// Fires one timer's ticks, until the timer is deleted or the router shuts down.
    async fn follow(self: Arc<Self>, key: Key, alarm: Arc<Notify>) {
        while let Some(timer) = self.get_or_forget(&key).filter(|_| !self.shutdown.is_cancelled()) {
            let pause = self.advance(&timer).await.unwrap_or_else(|error| {
                self.report(&key, "cannot write the timer's status, so the timer does not fire", &error);
                if error.is_transient() || is_lost_race(&error) { RETRY_PAUSE } else { LONGEST_SLEEP }
            });
            self.shutdown.run_until_cancelled(timeout(pause, alarm.notified())).await;
        }
    }

    fn report(&self, key: &Key, what: &str, error: &Error) {
        if deserves_warning(&self.warnings, error) {
            tracing::warn!(timer = %key, "{what}: {error:#}");
        } else {
            tracing::debug!(timer = %key, "{what}: {error:#}");
        }
    }

    /// Returns the timer, or removes its alarm if it was deleted. Both happen under one lock, so that a timer which is
    /// created again always gets a new task.
    fn get_or_forget(&self, key: &Key) -> Option<Arc<Timer>> {
        let mut alarms = self.alarms.lock();
        self.table.get(key).or_else(|| alarms.remove(key).and(None))
    }

    /// Updates the timer's status, and starts a run if one is due. Returns how long to wait before the next update.
    async fn advance(self: &Arc<Self>, timer: &Arc<Timer>) -> Result<Duration> {
        let mut functions = timer.spec.functionref.names().map(|name| timer.key().sibling(name));
        let missing = functions.find(|function| self.router.functions.get(function).is_none());
        let Step { status, run } = plan::step(timer, missing, Timestamp::now());
        let written = self.table.set_status(timer, status).await?.status;

        let metrics = &self.router.metrics;
        metrics.count_ticks("overlapped", written.overlapped.saturating_sub(timer.status.overlapped));
        metrics.count_ticks("missed", written.missed.saturating_sub(timer.status.missed));
        if let Some(tick) = run {
            metrics.count_ticks("fired", 1);
            self.tasks.spawn(self.clone().run(timer.clone(), tick));
        }
        let until_next =
            written.next_run.map(|next| next.duration_since(Timestamp::now()).try_into().unwrap_or_default());
        Ok(until_next.unwrap_or(LONGEST_SLEEP).min(LONGEST_SLEEP))
    }

    /// Calls the function, renews the run's lease until the call ends, and records the result.
    async fn run(self: Arc<Self>, timer: Arc<Timer>, tick: Timestamp) {
        let renew = async {
            loop {
                sleep(RENEW_INTERVAL).await;
                self.amend(&timer, tick, |status| {
                    status.running = Some(TimerLease { tick, until: Timestamp::now() + LEASE })
                })
                .await;
            }
        };
        let began = Instant::now();
        let (status, request_id) = tokio::select! {
            answered = self.call(&timer, tick) => answered.unwrap_or_default(),
            never = renew => never,
        };
        let run = TimerRun { tick, status, request_id, milliseconds: began.elapsed().as_millis() as u64 };
        self.amend(&timer, tick, |status| (status.running, status.last_run) = (None, Some(run.clone()))).await;
    }

    /// Returns the response's status and request id. There is no status if the response's body was cut short.
    async fn call(&self, timer: &Timer, tick: Timestamp) -> Option<(Option<u16>, String)> {
        let function = timer.key().sibling(timer.spec.functionref.choose(|sum| fastrand::u32(..sum))?);
        let request =
            Request::builder().method(&*timer.spec.method()).uri(timer.spec.path()).body(Body::empty()).ok()?;
        let mut response = self.router.answer(request, Origin::Timer { function: &function, timer, tick }).await;
        let id = response.headers().get(REQUEST_ID)?.to_str().ok()?.to_owned();
        while let Some(frame) = response.body_mut().frame().await {
            if frame.is_err() {
                return Some((None, id));
            }
        }
        Some((Some(response.status().as_u16()), id))
    }

    /// Changes the timer's status, but only if the run for `tick` still holds the lease.
    async fn amend(&self, timer: &Timer, tick: Timestamp, change: impl Fn(&mut TimerStatus)) {
        let write = || async {
            let present = self.table.fetch(&timer.key()).await?;
            let mut status = present.status.clone();
            if status.running.is_some_and(|lease| lease.tick == tick) {
                change(&mut status);
            }
            self.table.set_status(&present, status).await
        };
        if let Err(error) = retrying(RENEW_INTERVAL, write).await {
            self.report(&timer.key(), "cannot record the timer's run", &error);
        }
    }
}

/// Whether another router wrote the status first, or the timer has just been deleted.
fn is_lost_race(error: &Error) -> bool {
    matches!(error.kind, ErrorKind::Stale | ErrorKind::NotFound)
}

fn deserves_warning(warnings: &Throttle, error: &Error) -> bool {
    !is_lost_race(error) && warnings.allows()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_forbidden_write_is_reported_once_and_a_lost_race_never() {
        let warnings = Throttle::default();
        let kinds = [ErrorKind::Stale, ErrorKind::NotFound, ErrorKind::Forbidden, ErrorKind::Forbidden];
        assert_eq!(kinds.map(|kind| deserves_warning(&warnings, &Error::new(kind, ""))), [false, false, true, false]);
    }
}
