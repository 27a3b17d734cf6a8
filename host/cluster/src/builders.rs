//! Builds in pods: a Deployment and a Service for each environment that a namespace builds with.
//! A build is one request, so any replica will do.

use std::{collections::HashMap, sync::Arc, time::Duration};

use async_trait::async_trait;
use futures::TryStreamExt;
use http::Method;
use parking_lot::Mutex;
use scission_api::{Builders, json_lines, retrying};
use scission_model::{
    Error, Key, Result,
    wire::{BuildEvent, BuildOutcome, BuildRequest},
};
use scission_store::Store;
use tokio::{
    sync::watch,
    time::{Instant, timeout},
};

use crate::{Pods, Workloads, workloads::log_failure};

/// Enough for a new node to pull the image.
const POD_PATIENCE: Duration = Duration::from_secs(180);
/// A Service reaches a pod a little after the pod is ready.
const SERVICE_PATIENCE: Duration = Duration::from_secs(20);
const SWEEP_INTERVAL: Duration = Duration::from_secs(1);

pub struct BuilderPods {
    workloads: Arc<Workloads>,
    pods: Arc<Pods>,
    builds_per_pod: u16,
    most_pods: u16,
    /// Builds under way, and when that last changed.
    activity: Mutex<HashMap<Key, (u16, Instant)>>,
    /// So that a sweep cannot scale away the pod that a build has just asked for.
    scaling: tokio::sync::Mutex<()>,
}

struct Underway<'a>(&'a BuilderPods, &'a Key);

impl Drop for Underway<'_> {
    fn drop(&mut self) {
        self.0.count(self.1, -1);
    }
}

impl BuilderPods {
    pub fn new(workloads: Arc<Workloads>, pods: Arc<Pods>, builds_per_pod: u16, most_pods: u16) -> Arc<Self> {
        Arc::new(Self {
            workloads,
            pods,
            builds_per_pod,
            most_pods,
            activity: Mutex::default(),
            scaling: Default::default(),
        })
    }

    fn count(&self, environment: &Key, change: i16) -> (u16, Instant) {
        let mut activity = self.activity.lock();
        let (builds, changed) = activity.entry(environment.clone()).or_insert((0, Instant::now()));
        if change != 0 {
            (*builds, *changed) = (builds.saturating_add_signed(change), Instant::now());
        }
        (*builds, *changed)
    }

    /// Scales idle builders to zero, and removes those whose environment has gone.
    pub async fn sweep(self: Arc<Self>, store: Store, idle: Duration) {
        loop {
            tokio::time::sleep(SWEEP_INTERVAL).await;
            for environment in self.workloads.keys() {
                let _alone = self.scaling.lock().await;
                let swept = match self.count(&environment, 0) {
                    (0, _) if !store.environment(&environment).is_ok_and(|resolved| resolved.builder.is_some()) => {
                        self.workloads.remove(&environment).await
                    }
                    (0, since) if since.elapsed() > idle => self.workloads.scale(&environment, 0).await,
                    _ => self.workloads.scale(&environment, self.workloads.replicas(&environment)).await,
                };
                log_failure(&environment, swept);
            }
            let existing = self.workloads.keys();
            self.activity.lock().retain(|environment, (builds, _)| *builds > 0 || existing.contains(environment));
        }
    }

    /// Returns the Service's authority, once a pod is behind it.
    async fn provide(&self, environment: &Key, builds: u16) -> Result<String> {
        let alone = self.scaling.lock().await;
        let replicas =
            builds.div_ceil(self.builds_per_pod).min(self.most_pods).max(self.workloads.replicas(environment));
        self.workloads.scale(environment, replicas).await?;
        let authority = self.workloads.expose(environment).await?;
        drop(alone);
        let unready = |_| {
            Error::unavailable(format_args!(
                "no builder pod became ready: {}",
                self.pods.why_none_is_ready(environment)
            ))
        };
        timeout(POD_PATIENCE, self.pods.until_ready(environment)).await.map_err(unready).map(|()| authority)
    }
}

#[async_trait]
impl Builders for BuilderPods {
    async fn build(&self, request: &BuildRequest, progress: watch::Sender<String>) -> Result<BuildOutcome> {
        let environment = Key::new(&request.namespace, &request.environment);
        let ((builds, _), _underway) = (self.count(&environment, 1), Underway(self, &environment));
        let builder = self.workloads.cluster.at(&self.provide(&environment, builds).await?, Some(&request.namespace));
        let response =
            retrying(SERVICE_PATIENCE, || builder.send(builder.request(Method::POST, "/builds").json(request))).await?;
        let mut events = json_lines(response);
        loop {
            match timeout(BuildEvent::HEARTBEAT * 5, events.try_next()).await {
                Ok(Ok(Some(BuildEvent::Alive))) => {}
                Ok(Ok(Some(BuildEvent::Progress(log)))) => drop(progress.send_replace(log)),
                Ok(Ok(Some(BuildEvent::Finished(outcome)))) => return outcome.map(|outcome| *outcome),
                _ => return Err(Error::unavailable("the builder's pod was lost during the build")),
            }
        }
    }
}
