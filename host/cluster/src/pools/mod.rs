//! Pools of worker pods. There is one for each environment that a namespace has or uses, and one for each function
//! with volumes. This file has what any replica of poolmgr may do: wake a pool, and pick a worker from it.

mod demand;
mod leftovers;
mod manage;
mod pool;

use std::{collections::HashMap, sync::Arc, time::Duration};

use axum::{Router, routing::post};
use http::Method;
use parking_lot::Mutex;
use pool::{Bounds, Pool};
use scission_api::{ApiResult, Caller, Client, Path};
use scission_model::{Error, FunctionSpec, Key, Name, POD_VOLUMES_PATH, ResolvedEnvironment, Result, Volume};
use scission_poolmgr::placement;
use scission_store::Store;
use serde_json::json;
use tokio::time::{Instant, timeout};

use crate::{Pods, Workloads, labels::FUNCTIONS_ANNOTATION, listeners::Listeners, mounts::mount_volumes, pods::Pod};

/// How long a caller waits for a ready worker. It then logs the reason and tries again.
const POD_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy)]
pub struct PoolSettings {
    /// The size of a pool whose environment sets no poolsize.
    pub default_size: u16,
    /// A pool does not grow past this size, though its environment's poolsize may be larger.
    pub max_pods: u16,
    /// How long a pool must have had a pod to spare before it loses one.
    pub scale_down_after: Duration,
}

/// What a pool's pods run and mount, and how many of them there may be.
struct Shape {
    environment: ResolvedEnvironment,
    volumes: Vec<Volume>,
    bounds: Bounds,
}

pub struct Pools {
    store: Store,
    workloads: Arc<Workloads>,
    pods: Arc<Pods>,
    settings: PoolSettings,
    /// A pool stays locked from when its placement changes until its pods' annotations say so.
    pools: Mutex<HashMap<Key, Arc<tokio::sync::Mutex<Pool>>>>,
    /// These are told of each pool that a caller wakes.
    woken: Listeners,
}

impl Pools {
    pub fn new(store: Store, workloads: Arc<Workloads>, pods: Arc<Pods>, settings: PoolSettings) -> Arc<Self> {
        Arc::new(Self { store, workloads, pods, settings, pools: Mutex::default(), woken: Listeners::default() })
    }

    /// Returns the pool's state. The pool is not removed while the caller holds it.
    fn pool(&self, group: &Key) -> Arc<tokio::sync::Mutex<Pool>> {
        self.pools.lock().entry(group.clone()).or_default().clone()
    }

    fn shape(&self, pool: &Key) -> Result<Shape> {
        let term = FunctionSpec::own_pool_term(pool);
        let of_function = self.store.functions.find_first(&term).map(|function| function.spec.clone());
        let owner = of_function.or_else(|| Some(self.store.revisions.find_first(&term)?.spec.function_spec.clone()));
        let name = owner.as_ref().and_then(FunctionSpec::environment_name).unwrap_or(&pool.name);
        let environment = self.store.environment(&pool.sibling(name))?;
        let min = environment.poolsize.unwrap_or(self.settings.default_size);
        Ok(match owner {
            None => Shape { environment, volumes: Vec::new(), bounds: Bounds { min, max: self.settings.max_pods } },
            // Most volumes can be mounted on only one node at a time.
            Some(owner) => Shape { environment, volumes: owner.volumes, bounds: Bounds { min: min.min(1), max: 1 } },
        })
    }

    async fn scale(&self, pool: &Key, shape: &Shape, replicas: u16) -> Result<()> {
        let path = |volume: &Volume| format!("{POD_VOLUMES_PATH}/{}", volume.name);
        self.workloads.scale_with(pool, replicas, |template| mount_volumes(template, 0, &shape.volumes, path)).await
    }

    /// Writes each worker's functions to its pod's annotation, where they differ.
    async fn publish(&self, group: &Key, pool: &Pool, ready: &[Arc<Pod>]) -> Result<()> {
        for worker in pool
            .workers
            .iter()
            .filter(|worker| ready.iter().any(|pod| pod.name == worker.name && pod.functions != worker.functions))
        {
            let names: Vec<_> = worker.functions.iter().map(|name| &**name).collect();
            self.workloads
                .cluster
                .annotate(&group.namespace, &worker.name, json!({ FUNCTIONS_ANNOTATION: names.join(",") }))
                .await?;
        }
        Ok(())
    }

    /// Makes sure that the pool's Deployment asks for at least one pod.
    async fn wake(&self, group: &Key) -> Result<()> {
        let pool = self.pool(group);
        // No function may want this pool, and then the leader must remove it when the caller is done.
        self.woken.notify(group);
        let mut pool = pool.lock().await;
        pool.spare_since = None;
        let shape = self.shape(group)?;
        self.scale(group, &shape, self.workloads.replicas(group).max(shape.bounds.min).max(1)).await
    }

    /// Waits for a ready worker of the pool. If a function is given, returns the worker that it is placed on.
    pub(crate) async fn worker_for(&self, group: &Key, function: Option<&Name>) -> Result<Arc<Pod>> {
        let pool = self.pool(group);
        // The namespace may be terminating, or over its quota; neither is the function's fault.
        self.wake(group).await.map_err(Error::wrap_unavailable)?;
        let none =
            || Error::unavailable(format_args!("no worker pod is ready: {}", self.pods.why_none_is_ready(group)));
        let verdict = |pods: &[Arc<Pod>]| match pods.iter().any(|pod| pod.is_ready) {
            true => Some(Ok(())),
            false => pods.iter().find_map(|pod| pod.missing_claim()).map(|why| Err(Error::invalid(why))),
        };
        timeout(POD_TIMEOUT, self.pods.until(group, verdict)).await.map_err(|_| none())??;

        let mut pool = pool.lock().await;
        let ready = self.pods.ready(group);
        pool.sync_workers(&ready, Instant::now());
        let chosen = match function {
            Some(function) => placement::place(&mut pool.workers, function),
            None => pool.workers.first().map(|worker| worker.name.clone()),
        };
        self.publish(group, &pool, &ready).await?;
        ready.into_iter().find(|pod| Some(&pod.name) == chosen.as_ref()).ok_or_else(none)
    }
}

/// The endpoint that a router calls when it finds a pool empty. Any replica can answer, leader or not.
pub fn wake_routes(pools: Arc<Pools>) -> Router {
    let wake = async move |_: Caller, Path(group): Path<Key>| -> ApiResult<()> { Ok(pools.wake(&group).await?) };
    Router::new().route("/pools/{namespace}/{name}", post(wake))
}

/// Has a worker fetch and check an environment's compiled code.
pub(crate) async fn prepare(worker: &Client, namespace: &Name, environment: &ResolvedEnvironment) -> Result<()> {
    worker.send(worker.request(Method::POST, &format!("/environments/{namespace}")).json(environment)).await.map(drop)
}
