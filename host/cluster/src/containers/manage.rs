//! The leader's work on containers. Each second it scales each serving revision's pods to their traffic, loads the
//! revision into new pods, and removes the pods of revisions that no longer serve.

use std::{
    collections::{BTreeSet, HashSet},
    sync::Arc,
    time::{Duration, Instant},
};

use futures::{StreamExt, future::join_all, stream};
use k8s_openapi::api::core::v1 as core;
use scission_model::{Function, Key, Result, Revision, wire::Traffic};
use scission_poolmgr::{Reconcilers, scaling::pods_for};
use serde_json::json;
use tokio::time::timeout;

use super::{Containers, State};
use crate::{labels::DELETION_COST_ANNOTATION, pods::Pod, workloads::log_failure};

const PASS_INTERVAL: Duration = Duration::from_secs(1);
const REPORT_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_CONCURRENT_PASSES: usize = 16;
/// How long a revision that is not serving keeps its pods. This covers the time between its check and its first
/// serving, and the time that routers take to stop using it once it is replaced.
const UNUSED_GRACE_PERIOD: Duration = Duration::from_secs(10);
/// How long to wait after a pod fails to load, so that a function that always fails does not churn pods.
const FAILURE_PAUSE: Duration = Duration::from_secs(10);

impl Containers {
    pub async fn manage(self: Arc<Self>, reconcilers: Reconcilers) {
        let mut running = HashSet::new();
        loop {
            let before = std::mem::replace(&mut running, self.spares.keep(&self.store).await.into_iter().collect());
            // An image that could not be pulled may have been pushed since.
            running.difference(&before).for_each(|environment| reconcilers.review_environment(environment.clone()));

            let mut serving = self.store.revisions.find(Revision::CONTAINER_TERM);
            serving.retain(|revision| self.is_wanted(revision));
            self.remove_unused(&serving.iter().map(|revision| revision.key()).collect()).await;
            let (containers, reconcilers) = (&self, &reconcilers);
            let maintain = |revision: Arc<Revision>| async move {
                let state = containers.state(&revision.key());
                log_failure(&revision.key(), containers.maintain(&revision, &state).await);
                let mut facts = state.facts.lock();
                let trouble = facts.trouble.as_ref().map(|trouble| trouble.message.clone());
                if std::mem::replace(&mut facts.reported_trouble, trouble) != facts.reported_trouble {
                    reconcilers.review_function(revision.function_key());
                }
            };
            stream::iter(serving).for_each_concurrent(MAX_CONCURRENT_PASSES, maintain).await;
            tokio::time::sleep(PASS_INTERVAL).await;
        }
    }

    fn is_wanted(&self, revision: &Revision) -> bool {
        self.store.functions.get(&revision.function_key()).is_some_and(|function| self.serves(&function, revision))
    }

    /// As `is_wanted`, but asks the store itself, since a mirror whose watch has stalled may have missed a rollout.
    async fn is_wanted_in_store(&self, revision: &Key) -> Result<bool> {
        let Some(revision) = self.store.revisions.try_fetch(revision).await? else { return Ok(false) };
        let function = self.store.functions.try_fetch(&revision.function_key()).await?;
        Ok(function.is_some_and(|function| self.serves(&function, &revision)))
    }

    fn serves(&self, function: &Function, revision: &Revision) -> bool {
        function.status.serving.as_ref() == Some(revision.name())
            && revision.container().is_some_and(|own| self.store.containers.check(revision.namespace(), own).is_ok())
    }

    async fn remove_unused(&self, wanted: &HashSet<Key>) {
        let known: Vec<_> = self.states.lock().keys().cloned().collect();
        let present: BTreeSet<_> = self.deployments.keys().into_iter().chain(self.pods.keys()).chain(known).collect();
        for revision in present.iter().filter(|revision| !wanted.contains(revision)) {
            let state = self.state(revision);
            let Ok(_guard) = state.changing.try_lock() else { continue };
            let unused_for = state.facts.lock().wanted_at.get_or_insert_with(Instant::now).elapsed();
            // If the store cannot be read, the pods stay until the next pass.
            if unused_for > UNUSED_GRACE_PERIOD && self.is_wanted_in_store(revision).await.is_ok_and(|wanted| !wanted) {
                self.retire(revision).await;
                self.states.lock().remove(revision);
            }
        }
    }

    async fn maintain(self: &Arc<Self>, revision: &Arc<Revision>, state: &Arc<State>) -> Result<()> {
        let key = revision.key();
        let reports = self.reports(revision).await;
        let Ok(_guard) = state.changing.try_lock() else { return Ok(()) };
        for pod in self
            .pods
            .of(&key)
            .iter()
            .filter(|pod| pod.is_taken && (pod.restarts > 0 || !pod.is_ready) && !pod.is_deleted)
        {
            self.cluster.delete::<core::Pod>(&key.namespace, &pod.name).await?;
        }
        let mut pods = self.pods.staying(&key);
        pods.retain(|pod| !pod.is_taken || pod.is_ready);
        let (replicas, taken) =
            (self.deployments.replicas(&key), pods.iter().filter(|pod| pod.is_taken).count() as u16);
        let is_served = pods.iter().any(|pod| pod.is_serving);
        let diagnosis = if is_served { None } else { self.diagnose(revision).await };

        let (target, is_paused) = {
            let (mut facts, now) = (state.facts.lock(), Instant::now());
            let before = std::mem::take(&mut facts.reports);
            let load = |(pod, traffic): &(String, Option<Traffic>)| match (traffic, before.get(pod)) {
                (Some(traffic), Some((then, earlier))) => {
                    let average = (traffic.request_seconds - earlier.request_seconds) / (now - *then).as_secs_f64();
                    average.max(traffic.in_flight.into())
                }
                // A pod with no earlier report, or that did not answer, may be in use, so its load is never zero.
                _ => traffic.map_or(0.0, |traffic| f64::from(traffic.in_flight)).max(f64::EPSILON),
            };
            let requests = reports.iter().map(load).sum();
            facts.reports =
                reports.iter().filter_map(|(pod, traffic)| Some((pod.clone(), (now, (*traffic)?)))).collect();
            if is_served || diagnosis.is_some() {
                facts.trouble = diagnosis;
            }
            let is_starting = !is_served && replicas + taken > 0 && facts.trouble.is_none();
            facts.scaler.record(now, pods_for(requests, &revision.spec.function_spec).max(is_starting.into()));
            facts.wanted_at = Some(now);
            let is_paused = facts.failed_at.is_some_and(|then| now - then < FAILURE_PAUSE);
            (facts.scaler.target(now, revision.spec.limits.idle_timeout()), is_paused)
        };

        let has_variables = self.references(revision, self.configuration_state(revision)?).await.is_ok();
        if target > replicas + taken && !is_paused && has_variables {
            self.grow(revision, target - replicas - taken).await?;
            pods = self.pods.staying(&key);
        } else if target < replicas + taken {
            let in_flight = |pod: &Pod| {
                reports.iter().find(|(name, _)| *name == pod.name).and_then(|(_, traffic)| Some((*traffic)?.in_flight))
            };
            pods.sort_by_key(|pod| (in_flight(pod), !pod.is_taken));
            return self.shrink(revision, &pods, replicas + taken - target).await;
        } else if self.deployments.has(&key) {
            self.scale(revision, replicas).await?;
        }
        for pod in pods.into_iter().filter(|pod| pod.is_ready && !pod.is_serving && !is_paused) {
            self.load_in_background(revision.clone(), pod, state.clone());
        }
        Ok(())
    }

    async fn reports(&self, revision: &Revision) -> Vec<(String, Option<Traffic>)> {
        let ask = |pod: Arc<Pod>| async move {
            let sidecar = self.deployments.client(&pod.authority, revision.namespace());
            (pod.name.clone(), timeout(REPORT_TIMEOUT, sidecar.get("/traffic")).await.ok().and_then(Result::ok))
        };
        join_all(self.pods.serving(&revision.key()).into_iter().map(ask)).await
    }

    /// Removes `count` pods: first those that the Deployment has not created yet, and then the first ones in `pods`.
    async fn shrink(&self, revision: &Revision, pods: &[Arc<Pod>], count: u16) -> Result<()> {
        let (namespace, before) = (revision.namespace(), self.deployments.replicas(&revision.key()));
        let unmade = before.saturating_sub(pods.iter().filter(|pod| !pod.is_taken).count() as u16).min(count);
        let mut replicas = before - unmade;
        for pod in pods.iter().take((count - unmade).into()) {
            if pod.is_taken {
                self.cluster.delete::<core::Pod>(namespace, &pod.name).await?;
            } else {
                self.cluster.annotate(namespace, &pod.name, json!({ DELETION_COST_ANNOTATION: "-1" })).await?;
                replicas = replicas.saturating_sub(1);
            }
        }
        if replicas == before { Ok(()) } else { self.scale(revision, replicas).await }
    }

    fn load_in_background(self: &Arc<Self>, revision: Arc<Revision>, pod: Arc<Pod>, state: Arc<State>) {
        if !state.facts.lock().loading.insert(pod.name.clone()) {
            return;
        }
        let containers = self.clone();
        tokio::spawn(async move {
            let loaded = containers.load(&revision, &pod).await;
            let mut facts = state.facts.lock();
            facts.loading.remove(&pod.name);
            if let Ok(Err(failure)) = loaded {
                (facts.trouble, facts.failed_at) = (Some(failure), Some(Instant::now()));
            }
        });
    }
}
