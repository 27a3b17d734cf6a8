//! Firing timers. Every router wakes for every tick, and tries to write it into the timer's status.
//! Only one write can succeed, and that router runs it: so a tick fires at most once.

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
use scission_api::retrying;
use scission_model::{Error, FunctionSpec, Key, Result, Spec, Timer, TimerLease, TimerRun, TimerSpec, TimerStatus};
use scission_store::Table;
use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{Router, headers::REQUEST_ID, target::Origin};

/// The wall clock can jump, as when a laptop wakes.
const LONGEST_SLEEP: Duration = Duration::from_secs(3);
const RETRY_PAUSE: Duration = Duration::from_millis(200);
const RENEW_INTERVAL: Duration = Duration::from_secs(5);

struct Timers {
    router: Arc<Router>,
    table: Table<TimerSpec>,
    /// One for each timer's task.
    alarms: Mutex<HashMap<Key, Arc<Notify>>>,
    tasks: TaskTracker,
    shutdown: CancellationToken,
}

impl Router {
    /// Fires timers until `shutdown`, then lets runs in flight finish.
    pub async fn fire_timers(self: Arc<Self>, table: Table<TimerSpec>, shutdown: CancellationToken) {
        let timers =
            Arc::new(Timers { router: self, table, alarms: Mutex::default(), tasks: TaskTracker::new(), shutdown });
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
            self.tasks.spawn(self.clone().keep(key.clone(), alarm.clone()));
            alarm
        };
        self.alarms.lock().entry(key.clone()).or_insert_with(start).notify_one();
    }

    async fn keep(self: Arc<Self>, key: Key, alarm: Arc<Notify>) {
        while let Some(timer) = self.unless_gone(&key).filter(|_| !self.shutdown.is_cancelled()) {
            let pause = self.advance(&timer).await.unwrap_or_else(|error| {
                // Mostly, another router was first.
                tracing::debug!(timer = %key, "cannot write its status: {error}");
                RETRY_PAUSE
            });
            self.shutdown.run_until_cancelled(timeout(pause, alarm.notified())).await;
        }
    }

    /// Under the lock, so that a timer made again gets a task.
    fn unless_gone(&self, key: &Key) -> Option<Arc<Timer>> {
        let mut alarms = self.alarms.lock();
        self.table.get(key).or_else(|| alarms.remove(key).and(None))
    }

    /// Returns how long to wait.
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
            answered = self.call(&timer) => answered.unwrap_or_default(),
            never = renew => never,
        };
        let run = TimerRun { tick, status, request_id, milliseconds: began.elapsed().as_millis() as u64 };
        self.amend(&timer, tick, |status| (status.running, status.last_run) = (None, Some(run.clone()))).await;
    }

    /// Returns the answer's status, unless it was cut short, and its request id.
    async fn call(&self, timer: &Timer) -> Option<(Option<u16>, String)> {
        let function = timer.key().sibling(timer.spec.functionref.choose(|sum| fastrand::u32(..sum))?);
        let request =
            Request::builder().method(&*timer.spec.method()).uri(timer.spec.path()).body(Body::empty()).ok()?;
        let mut response = self.router.answer(request, Origin::Timer { function: &function, name: timer.name() }).await;
        let id = response.headers().get(REQUEST_ID)?.to_str().ok()?.to_owned();
        while let Some(frame) = response.body_mut().frame().await {
            if frame.is_err() {
                return Some((None, id));
            }
        }
        Some((Some(response.status().as_u16()), id))
    }

    /// Changes the status, if the run is still the timer's.
    async fn amend(&self, timer: &Timer, tick: Timestamp, change: impl Fn(&mut TimerStatus)) {
        let write = || async {
            let present = self.table.fetch(&timer.key()).await?;
            let mut status = present.status.clone();
            if status.running.is_some_and(|lease| lease.tick == tick) {
                change(&mut status);
            }
            self.table.set_status(&present, status).await
        };
        if let Err(Error { message, .. }) = retrying(RENEW_INTERVAL, write).await {
            tracing::debug!(timer = %timer.key(), "cannot record its run: {message}");
        }
    }
}
