//! Builds in pods: a Deployment and a Service for each environment that a namespace builds with.
//! A build is one request, so any replica will do. When a container builder changes, it gets a new
//! Deployment and Service.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use async_trait::async_trait;
use futures::TryStreamExt;
use http::Method;
use parking_lot::Mutex;
use scission_api::{Builders, json_lines, retrying};
use scission_model::{
    Builder, Error, Key, Result,
    wire::{BuildEvent, BuildOutcome, BuildRequest},
};
use scission_store::Store;
use tokio::{
    sync::watch,
    time::{Instant, timeout},
};

use crate::{Pods, Workloads, containers::fill_container, pods::Pod, workloads::log_failure};

/// This is long enough for a new node to pull the image.
const POD_TIMEOUT: Duration = Duration::from_secs(180);
/// How long to retry a build request, because a Service starts routing to a pod a little after the pod is ready.
const SERVICE_TIMEOUT: Duration = Duration::from_secs(20);
const SWEEP_INTERVAL: Duration = Duration::from_secs(1);

pub struct BuilderPods {
    workloads: Arc<Workloads>,
    pods: Arc<Pods>,
    builds_per_pod: u16,
    max_pods: u16,
    /// Each group's number of running builds, and when that number last changed.
    activity: Mutex<HashMap<Key, (u16, Instant)>>,
    /// This lock keeps a sweep from scaling away the pod that a build has just asked for.
    scaling: tokio::sync::Mutex<()>,
}

/// Counts a build as running until it is dropped.
struct RunningBuild<'a>(&'a BuilderPods, &'a Key);

impl Drop for RunningBuild<'_> {
    fn drop(&mut self) {
        self.0.count(self.1, -1);
    }
}

impl BuilderPods {
    pub fn new(workloads: Arc<Workloads>, pods: Arc<Pods>, builds_per_pod: u16, max_pods: u16) -> Arc<Self> {
        Arc::new(Self {
            workloads,
            pods,
            builds_per_pod,
            max_pods,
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
            let keys = self.workloads.keys();
            let own = store.environments.list(None).into_iter().map(|own| own.key());
            let current = |environment: Key| {
                let builder = store.environment(&environment).ok()?.builder?;
                Some((group_of(&environment, &builder).ok()?, builder))
            };
            let current: HashMap<_, _> =
                own.chain(keys.clone()).collect::<HashSet<_>>().into_iter().filter_map(current).collect();
            for group in keys {
                let _guard = self.scaling.lock().await;
                let swept = match (self.count(&group, 0), current.get(&group)) {
                    ((0, _), None) => self.workloads.remove(&group).await,
                    (_, None) => Ok(()),
                    ((0, since), Some(builder)) if since.elapsed() > idle => self.scale(&group, builder, 0).await,
                    (_, Some(builder)) => self.scale(&group, builder, self.workloads.replicas(&group)).await,
                };
                log_failure(&group, swept);
            }
            let existing = self.workloads.keys();
            self.activity.lock().retain(|environment, (builds, _)| *builds > 0 || existing.contains(environment));
        }
    }

    async fn scale(&self, group: &Key, builder: &Builder, replicas: u16) -> Result<()> {
        let fill =
            |template: &mut _| builder.program.container().into_iter().for_each(|own| fill_container(template, own));
        self.workloads.scale_with(group, replicas, fill).await
    }

    /// Returns the Service's authority once a pod is behind it, or why the user's image does not run.
    async fn provide(&self, group: &Key, builder: &Builder, builds: u16) -> Result<Result<String, String>> {
        let guard = self.scaling.lock().await;
        let replicas = builds.div_ceil(self.builds_per_pod).min(self.max_pods).max(self.workloads.replicas(group));
        self.scale(group, builder, replicas).await?;
        let authority = self.workloads.expose(group).await?;
        drop(guard);
        let verdict = |pods: &[Arc<Pod>]| match pods.iter().any(|pod| pod.is_ready) {
            true => Some(Ok(())),
            false => pods.iter().find_map(|pod| pod.trouble.clone()).map(Err),
        };
        let deadline = Instant::now() + POD_TIMEOUT;
        while Instant::now() < deadline {
            if let Ok(verdict) = timeout(SWEEP_INTERVAL, self.pods.until(group, verdict)).await {
                return Ok(verdict.map(|()| authority));
            }
            if let Some(refusal) = self.workloads.refusal(group).filter(|_| builder.program.container().is_some()) {
                return Ok(Err(refusal));
            }
        }
        Err(Error::unavailable(format_args!("no builder pod became ready: {}", self.pods.why_none_is_ready(group))))
    }
}

fn group_of(environment: &Key, builder: &Builder) -> Result<Key> {
    builder.program.container().map_or_else(|| Ok(environment.clone()), |container| container.group(environment))
}

/// Sends each build to its kind of builder. A container gets no registry, and so no credential.
pub struct ByKind {
    pub wasi: Arc<dyn Builders>,
    pub containers: Arc<dyn Builders>,
}

#[async_trait]
impl Builders for ByKind {
    async fn build(&self, request: &BuildRequest, progress: watch::Sender<String>) -> Result<BuildOutcome> {
        let builders = if request.builder.program.container().is_some() { &self.containers } else { &self.wasi };
        builders.build(request, progress).await
    }
}

#[async_trait]
impl Builders for BuilderPods {
    async fn build(&self, request: &BuildRequest, progress: watch::Sender<String>) -> Result<BuildOutcome> {
        let group = group_of(&Key::new(&request.namespace, &request.environment), &request.builder)?;
        let ((builds, _), _running) = (self.count(&group, 1), RunningBuild(self, &group));
        let builder = match self.provide(&group, &request.builder, builds).await? {
            Ok(authority) => self.workloads.client(&authority, &request.namespace),
            Err(trouble) => return Ok(BuildOutcome::failed(format!("the environment's builder: {trouble}"))),
        };
        let response =
            retrying(SERVICE_TIMEOUT, || builder.send(builder.request(Method::POST, "/builds").json(request))).await?;
        let mut events = json_lines(response);
        loop {
            match timeout(BuildEvent::HEARTBEAT * 5, events.try_next()).await {
                Ok(Ok(Some(BuildEvent::Alive))) => {}
                Ok(Ok(Some(BuildEvent::Progress(log)))) => drop(progress.send_replace(log)),
                Ok(Ok(Some(BuildEvent::Finished(outcome)))) => return outcome.map(|outcome| *outcome),
                lost => {
                    if let Ok(Err(error)) = lost {
                        tracing::debug!(%group, "cannot read the builder's events: {error:#}");
                    }
                    return Err(Error::unavailable("the builder's pod was lost during the build"));
                }
            }
        }
    }
}
