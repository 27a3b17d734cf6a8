//! Pools of generic pods, one for each container environment. Taking a pod relabels it, so that its
//! Deployment releases it and creates a replacement.

use std::{collections::HashMap, sync::Arc, time::Duration};

use kube::api::{Patch, PatchParams};
use scission_model::{ContainerImage, Error, ErrorKind, Key, ResolvedEnvironment, Result, Revision};
use scission_store::{Store, from_kube};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::template::fill_container;
use crate::{
    Cluster, Pods, Role, Workloads,
    labels::{FUNCTION_LABEL, GROUP_LABEL, ROLE_LABEL},
    pods::Pod,
    workloads::log_failure,
};

/// How often a check asks again whether the image is listening.
const CHECK_INTERVAL: Duration = Duration::from_millis(50);
/// This is long enough for a node to pull a large image.
const CHECK_TIMEOUT: Duration = Duration::from_secs(300);

pub(super) struct Spares {
    pools: Arc<Workloads>,
    pods: Arc<Pods>,
    default_size: u16,
}

impl Spares {
    pub async fn watch(cluster: &Cluster, template: Value, default_size: u16) -> Result<Self> {
        let pools = Workloads::watch(cluster.clone(), Role::Spare, template, None).await?;
        Ok(Self { pools, pods: Pods::watch(cluster, Role::Spare).await, default_size })
    }

    /// Creates or updates the pool of an environment's container, and returns the pool's key.
    async fn fill(&self, key: &Key, container: &ContainerImage, size: Option<u16>) -> Result<Key> {
        let (pool, size) = (container.group(key)?, size.unwrap_or(self.default_size));
        self.pools.scale_with(&pool, size, |template| fill_container(template, container)).await.map(|()| pool)
    }

    /// Keeps a pool for each container environment, and removes all others. Returns the environments whose pool has
    /// a ready pod.
    pub async fn keep(&self, store: &Store) -> Vec<Key> {
        // The pools are listed before the environments, so that a pool created meanwhile is not removed as unwanted.
        let (existing, mut wanted) = (self.pools.keys(), HashMap::new());
        for own in store.environments.list(None) {
            let Ok(environment) = store.resolve(&own) else { continue };
            let Some(container) = environment.runtime_container() else { continue };
            wanted.extend(container.group(&own.key()).map(|pool| (pool, own.key())));
            log_failure(&own.key(), self.fill(&own.key(), container, environment.poolsize).await.map(drop));
        }
        for stray in existing.iter().filter(|pool| !wanted.contains_key(pool)) {
            log_failure(stray, self.pools.remove(stray).await);
        }
        wanted
            .into_iter()
            .filter(|(pool, _)| !self.pods.ready(pool).is_empty())
            .map(|(_, environment)| environment)
            .collect()
    }

    /// Fails unless the image runs and listens. If the pool's size is 0, nothing is checked until a function starts.
    pub async fn check(&self, key: &Key, environment: &ResolvedEnvironment) -> Result<()> {
        let Some(container) = environment.runtime_container() else { return Ok(()) };
        let pool = self.fill(key, container, environment.poolsize).await?;
        let running = async {
            // If the pool is removed, the environment's spec has changed, and this result will be discarded.
            while self.pools.replicas(&pool) > 0 {
                let pods = self.pods.staying(&pool);
                if let Some(trouble) = pods.iter().find_map(|pod| pod.trouble.clone()).or(self.pools.refusal(&pool)) {
                    return Err(Error::invalid(trouble));
                }
                if let Some(pod) = pods.iter().find(|pod| pod.is_ready) {
                    let sidecar = self.pools.client(&pod.authority, &key.namespace);
                    let stopped = |pods: &[Arc<Pod>]| {
                        (!pods.iter().any(|now| now.name == pod.name && now.is_ready)).then_some(())
                    };
                    tokio::select! {
                        answer = sidecar.get::<Result<()>>("/listening") => if let Ok(verdict) = answer {
                            return verdict;
                        },
                        () = self.pods.until(&pool, stopped) => {}
                    }
                }
                sleep(CHECK_INTERVAL).await;
            }
            Ok(())
        };
        timeout(CHECK_TIMEOUT, running).await.unwrap_or_else(|_| {
            let why = self.pods.why_none_is_ready(&pool);
            Err(Error::invalid(format_args!(
                "no pod of the environment started to listen on port {}: {why}",
                container.port
            )))
        })
    }

    /// Gives the revision a spare pod that runs exactly its container, if there is one, and returns the pod's name.
    pub async fn take(&self, revision: &Revision) -> Result<Option<String>> {
        let Some(environment) = revision.environment_key() else { return Ok(None) };
        let label = |name: &str| format!("/metadata/labels/{}", name.replace('/', "~1"));
        let patch = Patch::<()>::Json(serde_json::from_value(json!([
            // This test makes the patch fail if another caller has already taken the pod.
            { "op": "test", "path": label(ROLE_LABEL), "value": Role::Spare.name() },
            { "op": "add", "path": label(ROLE_LABEL), "value": Role::Container.name() },
            { "op": "add", "path": label(GROUP_LABEL), "value": revision.name() },
            { "op": "add", "path": label(FUNCTION_LABEL), "value": revision.spec.function },
            { "op": "add", "path": "/metadata/ownerReferences", "value": [] },
        ]))?);
        let pods = self.pools.cluster.pods_in(revision.namespace());
        for spare in self.pods.ready(&revision.require_container()?.group(&environment)?) {
            match pods.patch(&spare.name, &PatchParams::default(), &patch).await.map_err(from_kube) {
                Ok(_) => return Ok(Some(spare.name.clone())),
                Err(error) if matches!(error.kind, ErrorKind::Invalid | ErrorKind::NotFound) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }
}
