//! The state that all of a dispatcher's tasks share.

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use prometheus_client::{
    metrics::{counter::Counter, family::Family},
    registry::Registry,
};
use scission_api::{Routers, Throttle};
use scission_model::{Error, Key, Name, Result, Revision, wire::queues::InvocationStatus};
use scission_state::{Engine, Verdict};
use scission_store::Store;
use tokio::sync::watch;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{brokers::Outlet, slots::Slots};

const RETRY_PAUSE: Duration = Duration::from_millis(500);

pub struct Dispatcher {
    pub(crate) store: Store,
    pub(crate) engine: Arc<dyn Engine>,
    pub(crate) routers: Arc<dyn Routers>,
    /// If set, only these namespaces' brokers may be at private addresses.
    pub(crate) private_hosts: Option<Vec<Name>>,
    pub(crate) slots: Slots,
    /// Only the leader serves triggers, so that each one's limit on concurrency holds across replicas.
    pub(crate) leads: watch::Sender<bool>,
    /// The triggers that are connected to their brokers.
    pub(crate) outlets: Mutex<HashMap<Key, Arc<dyn Outlet>>>,
    pub(crate) tasks: TaskTracker,
    pub(crate) stopping: CancellationToken,
    /// For attempts that succeeded, are to be retried, and were the last.
    attempts: [Counter; 3],
    warnings: Throttle,
}

impl Dispatcher {
    pub fn new(
        store: Store,
        engine: Arc<dyn Engine>,
        routers: Arc<dyn Routers>,
        private_hosts: Option<Vec<Name>>,
        metrics: &mut Registry,
    ) -> Arc<Self> {
        let family = Family::<[(&'static str, &'static str); 1], Counter>::default();
        metrics.register("deliveries", "Attempts at asynchronous calls and messages, by their results", family.clone());
        Arc::new(Self {
            store,
            engine,
            routers,
            private_hosts,
            slots: Slots::default(),
            leads: watch::Sender::new(false),
            outlets: Mutex::default(),
            tasks: TaskTracker::new(),
            stopping: CancellationToken::new(),
            attempts: ["succeeded", "retried", "failed"]
                .map(|result| family.get_or_create(&[("result", result)]).clone()),
            warnings: Throttle::default(),
        })
    }

    pub(crate) fn serving_revision(&self, function: &Key) -> Option<Arc<Revision>> {
        self.store.revisions.get(&self.store.functions.get(function)?.serving_key()?)
    }

    /// Counts an attempt, and logs one that made a dead letter.
    pub(crate) fn record(&self, namespace: &Name, status: &InvocationStatus, verdict: &Verdict) {
        let [succeeded, retried, failed] = &self.attempts;
        match verdict {
            Verdict::Succeeded => succeeded.inc(),
            Verdict::Retry(_) => retried.inc(),
            Verdict::Failed(_) => failed.inc(),
            Verdict::Dead(reason) => {
                tracing::warn!(%namespace, queue = %status.queue, id = %status.id, reason, "a message is now a dead letter");
                failed.inc()
            }
        };
    }

    /// Retries after each transient error, until the dispatcher stops.
    pub(crate) async fn persist<T, F: Future<Output = Result<T>>>(
        &self,
        what: &str,
        attempt: impl Fn() -> F,
    ) -> Result<T> {
        loop {
            match attempt().await {
                Err(error) if error.is_transient() && !self.stopping.is_cancelled() => self.warn(what, &error),
                result => return result,
            }
            self.stopping.run_until_cancelled(tokio::time::sleep(RETRY_PAUSE)).await;
        }
    }

    /// One cause, such as a database that is away, usually stops every queue, so this logs at most once a minute.
    pub(crate) fn warn(&self, what: &str, error: &Error) {
        if self.warnings.allows() {
            tracing::warn!("{what}: {error:#}");
        }
    }
}
