//! Functions that run as containers. A revision's pods are taken from its environment's pool if a spare
//! pod there runs exactly the revision's container. Otherwise they come from the revision's own Deployment.
//! Either way, a pod gets requests only once its sidecar has loaded the revision.

mod logs;
mod manage;
mod spares;
mod tail;
mod template;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{Json, Router, routing::post};
use http::Method;
use k8s_openapi::api::core::v1 as core;
pub use logs::ContainerLogs;
use parking_lot::Mutex;
use scission_api::{ApiResult, Caller, Path};
use scission_model::{
    ConfigurationState, Declared, Error, ErrorKind, ExecutionStrategy, Executor, Failure, FunctionVariable, Key, Mask,
    Name, ResolvedEnvironment, Result, Revision,
    wire::{Assignment, Traffic},
};
use scission_poolmgr::scaling::Scaler;
use scission_store::Store;
use serde_json::{Value, json};
use spares::Spares;
use template::add_references;
pub(crate) use template::fill_container;
use tokio::time::{sleep, timeout};

use crate::{
    Cluster, Pods, Role, Workloads,
    labels::{ASSIGNED_ANNOTATION, FUNCTION_LABEL},
    mounts::{mount_all, mount_state_token},
    pods::Pod,
    workloads::log_failure,
};

/// How often to check what the pod watch cannot show, such as whether a sidecar is listening yet.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How long to wait for the pod watch to show a change that this process has made.
const WATCH_TIMEOUT: Duration = Duration::from_secs(2);
/// This is added to the function's start timeout, so that the sidecar times out first and can explain the delay.
const START_MARGIN: Duration = Duration::from_secs(10);

pub struct Containers {
    store: Store,
    cluster: Cluster,
    spares: Spares,
    deployments: Arc<Workloads>,
    pods: Arc<Pods>,
    /// The state of each revision.
    states: Mutex<HashMap<Key, Arc<State>>>,
}

#[derive(Default)]
struct State {
    /// This lock is held while pods are added or removed.
    changing: tokio::sync::Mutex<()>,
    facts: Mutex<Facts>,
}

#[derive(Default)]
struct Facts {
    scaler: Scaler,
    /// When the revision last was its function's serving one, or last was asked for a pod.
    wanted_at: Option<Instant>,
    reports: HashMap<String, (Instant, Traffic)>,
    /// The pods that are loading the revision.
    loading: HashSet<String>,
    /// Why the last pod did not serve.
    trouble: Option<Failure>,
    /// The message of the last trouble that was passed on to the function's status.
    reported_trouble: Option<String>,
    failed_at: Option<Instant>,
    /// The last result of `references`, and the state of the secrets and config maps that it came from.
    references: Option<(Option<ConfigurationState>, Result<References>)>,
}

type References = Arc<[FunctionVariable]>;

/// Returns whether an error from `references` is about what the secrets and config maps hold.
fn is_misconfiguration(error: &Error) -> bool {
    matches!(error.kind, ErrorKind::NotFound | ErrorKind::Invalid)
}

/// Returns the settings that say how a revision's pods start and scale.
pub(crate) fn scale_of(revision: &Revision) -> &ExecutionStrategy {
    revision.spec.function_spec.scale()
}

impl Containers {
    pub async fn watch(cluster: &Cluster, store: Store, template: Value, default_poolsize: u16) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            store,
            cluster: cluster.clone(),
            spares: Spares::watch(cluster, template.clone(), default_poolsize).await?,
            deployments: Workloads::watch(cluster.clone(), Role::Container, template, None).await?,
            pods: Pods::watch(cluster, Role::Container).await,
            states: Mutex::default(),
        }))
    }

    /// The endpoint that a router calls when it finds no pod. Any replica can answer, leader or not.
    pub fn wake_routes(self: Arc<Self>) -> Router {
        let wake = async move |_: Caller, Path(key): Path<Key>| -> ApiResult<_> {
            let revision =
                self.store.revisions.get(&key).ok_or_else(|| Error::unavailable("the revision is not known yet"))?;
            // The router disconnects as soon as it sees the pod. A separate task keeps that from cancelling the work.
            let provided = tokio::spawn(async move { self.provide(&revision).await });
            Ok(Json(provided.await.map_err(Error::wrap_internal)??))
        };
        Router::new().route("/containers/{namespace}/{name}", post(wake))
    }

    fn state(&self, revision: &Key) -> Arc<State> {
        self.states.lock().entry(revision.clone()).or_default().clone()
    }

    pub(crate) async fn check_environment(&self, key: &Key, environment: &ResolvedEnvironment) -> Result<()> {
        self.spares.check(key, environment).await
    }

    pub(crate) fn trouble(&self, revision: &Key) -> Option<Failure> {
        self.states.lock().get(revision)?.facts.lock().trouble.clone()
    }

    /// Returns once a pod serves the revision, or it is clear why none does.
    pub(crate) async fn provide(&self, revision: &Arc<Revision>) -> Result<Result<(), Failure>> {
        if let Err(error) = self.store.containers.check(revision.namespace(), revision.require_container()?) {
            return Ok(Err(Failure::new(error)));
        }
        match self.references(revision, self.configuration_state(revision)?).await {
            Err(error) if is_misconfiguration(&error) => return Ok(Err(Failure::new(error))),
            Err(error) => return Err(error),
            Ok(_) => {}
        }
        let (key, scale) = (revision.key(), scale_of(revision));
        let state = self.state(&key);
        let _guard = state.changing.lock().await;
        let provided = match timeout(scale.start_timeout() + START_MARGIN, self.first_pod(revision)).await {
            Ok(Err(error)) if matches!(error.kind, ErrorKind::Invalid | ErrorKind::Forbidden) => {
                Err(Failure::new(format_args!("Kubernetes refuses the function's Deployment: {error}")))
            }
            Ok(provided) => provided?,
            Err(_) => Err(Failure::new(format_args!(
                "no pod served the function within {} s; raise the limit with --specializationtimeout, or {}",
                scale.start_timeout().as_secs(),
                self.pods.why_none_is_ready(&key)
            ))),
        };
        let (mut facts, now) = (state.facts.lock(), Instant::now());
        facts.scaler.record(now, 1);
        (facts.wanted_at, facts.trouble) = (Some(now), provided.clone().err());
        Ok(provided)
    }

    async fn first_pod(&self, revision: &Arc<Revision>) -> Result<Result<(), Failure>> {
        let key = revision.key();
        loop {
            let (mut changes, pods) = (self.pods.changes(), self.pods.staying(&key));
            if pods.iter().any(|pod| pod.is_serving) {
                return Ok(Ok(()));
            }
            // If a pod from the pool has stopped, getting another is quicker than waiting for it to restart.
            if let Some(pod) = pods.iter().find(|pod| pod.is_ready) {
                match self.load(revision, pod).await {
                    Err(error) => tracing::debug!(pod = pod.name, "the pod cannot load the revision yet: {error:#}"),
                    loaded => return loaded,
                }
            } else if let Some(failure) = self.diagnose(revision).await {
                return Ok(Err(failure));
            } else if self.deployments.replicas(&key) == 0 {
                self.grow(revision, 1).await?;
                continue;
            }
            let _ = timeout(POLL_INTERVAL, changes.changed()).await;
        }
    }

    /// Returns why the revision's Deployment has no running pod, if that is known.
    async fn diagnose(&self, of: &Revision) -> Option<Failure> {
        let revision = &of.key();
        let pods = self.pods.staying(revision);
        if let Some(why) = pods.iter().find_map(|pod| pod.missing_claim()) {
            return Some(Failure::new(why));
        }
        match pods.iter().filter(|pod| !pod.is_taken).find_map(|pod| Some((pod, pod.trouble.as_ref()?))) {
            Some((pod, trouble)) => Some(self.with_log_tail(of, pod, Failure::new(trouble)).await),
            None => {
                self.deployments.refusal(revision).filter(|_| self.deployments.replicas(revision) > 0).map(Failure::new)
            }
        }
    }

    /// Adds the end of the pod's log to a failure. The log is left out if the secrets in it cannot be masked.
    async fn with_log_tail(&self, revision: &Revision, pod: &Pod, mut failure: Failure) -> Failure {
        if let Ok(mask) = self.mask(revision.namespace(), revision.spec.function_spec.declared()).await {
            failure.log = tail::tail(&self.cluster, revision.namespace(), pod).await;
            failure.texts().for_each(|text| mask.apply(text));
        }
        failure
    }

    async fn mask(&self, namespace: &Name, declared: Declared) -> Result<Mask> {
        let secrets = Declared { configmaps: Vec::new(), optional_configmaps: Vec::new(), ..declared };
        self.store.configuration(namespace, &secrets).await?.mask()
    }

    fn configuration_state(&self, revision: &Revision) -> Result<Option<ConfigurationState>> {
        self.store.configuration_state(revision.namespace(), &revision.spec.function_spec.declared(), None)
    }

    /// Returns a reference for each variable that comes from a secret or config map. The pod gets these in place of an
    /// `envFrom`, which would let in reserved names, and would yield to the environment's variables.
    async fn references(&self, revision: &Revision, configuration: Option<ConfigurationState>) -> Result<References> {
        let state = self.state(&revision.key());
        let known = state.facts.lock().references.clone();
        if let Some((_, references)) = known.filter(|(source, _)| *source == configuration) {
            return references;
        }
        let sourced = self.store.sourced_variables(revision.namespace(), &revision.spec.function_spec).await;
        let references = sourced.map(|sourced| References::from(sourced.references));
        // A failure to read them, such as a refusal by Kubernetes, may pass without any change to them.
        if references.as_ref().err().is_none_or(is_misconfiguration) {
            state.facts.lock().references = Some((configuration, references.clone()));
        }
        references
    }

    async fn grow(&self, revision: &Revision, mut count: u16) -> Result<()> {
        let (key, spec) = (revision.key(), &revision.spec.function_spec);
        // A spare pod is already running, so mounts cannot be added to it.
        let fits_a_spare = spec.declared().is_empty()
            && spec.volumes.is_empty()
            && spec.state.is_none()
            && scale_of(revision).executor_type != Some(Executor::Newdeploy);
        while count > 0
            && fits_a_spare
            && let Some(taken) = self.spares.take(revision).await?
        {
            let is_shown = |pods: &[Arc<Pod>]| pods.iter().any(|pod| pod.name == taken).then_some(());
            let _ = timeout(WATCH_TIMEOUT, self.pods.until(&key, is_shown)).await;
            count -= 1;
        }
        match count {
            0 => Ok(()),
            _ => self.scale(revision, self.deployments.replicas(&key).saturating_add(count)).await,
        }
    }

    async fn scale(&self, revision: &Revision, replicas: u16) -> Result<()> {
        let (container, spec) = (revision.require_container()?, &revision.spec.function_spec);
        let configuration = self.configuration_state(revision)?;
        let references = match self.references(revision, configuration).await {
            Ok(references) => references,
            Err(_) if replicas == 0 => References::default(),
            Err(error) if replicas > self.deployments.replicas(&revision.key()) => return Err(error),
            // The function's status says what is wrong. Until that is mended, running pods keep their old values.
            Err(_) => return Ok(()),
        };
        let fill = |template: &mut Value| {
            fill_container(template, container);
            add_references(template, &references);
            mount_all(template, spec, revision.namespace());
            if let Some(state) = &spec.state {
                mount_state_token(template, &state.keyspace_of(&revision.function_key()));
            }
            if let Some(state) = configuration {
                // When this annotation changes, Kubernetes replaces the pods.
                template["metadata"]["annotations"]["scission.io/configuration"] = state.stamp.short().into();
            }
            template["metadata"]["labels"][FUNCTION_LABEL] = json!(revision.spec.function);
        };
        self.deployments.scale_with(&revision.key(), replicas, fill).await
    }

    /// Has a running pod's sidecar load the revision. If loading fails, the pod cannot be reused and is deleted.
    async fn load(&self, revision: &Arc<Revision>, pod: &Pod) -> Result<Result<(), Failure>> {
        let (key, sidecar) = (revision.key(), self.deployments.client(&pod.authority, revision.namespace()));
        let assignment = Assignment { revision: revision.clone(), restarts: pod.restarts };
        let now = |pods: &[Arc<Pod>]| pods.iter().find(|now| now.name == pod.name).cloned();
        let has_changed = |pods: &[Arc<Pod>]| now(pods).is_none_or(|now| !now.is_ready || now.restarts != pod.restarts);
        let loaded: Result<(), Failure> = tokio::select! {
            biased;
            loaded = sidecar.json(sidecar.request(Method::POST, "/assignment").json(&assignment)) => loaded?,
            () = self.pods.until(&key, |pods| has_changed(pods).then_some(())) => {
                if !pod.is_taken {
                    return Err(Error::unavailable("the container stopped"));
                }
                Err(Failure::new("the container stopped while it was loading the function"))
            }
        };
        if let Err(failure) = loaded {
            // The container's last output reaches its log a moment after its response.
            sleep(POLL_INTERVAL).await;
            let failure = self.with_log_tail(revision, pod, failure).await;
            self.cluster.delete::<core::Pod>(&key.namespace, &pod.name).await?;
            return Ok(Err(failure));
        }
        self.cluster
            .annotate(&key.namespace, &pod.name, json!({ ASSIGNED_ANNOTATION: pod.restarts.to_string() }))
            .await?;
        let is_shown =
            |pods: &[Arc<Pod>]| (has_changed(pods) || now(pods).is_some_and(|now| now.is_serving)).then_some(());
        let _ = timeout(WATCH_TIMEOUT, self.pods.until(&key, is_shown)).await;
        Ok(Ok(()))
    }

    /// Removes the revision's pods. They finish their requests in flight before they stop.
    pub(crate) async fn retire(&self, revision: &Key) {
        if self.deployments.has(revision) {
            log_failure(revision, self.deployments.remove(revision).await);
        }
        for pod in self.pods.staying(revision).iter().filter(|pod| pod.is_taken) {
            log_failure(revision, self.cluster.delete::<core::Pod>(&revision.namespace, &pod.name).await);
        }
    }
}
