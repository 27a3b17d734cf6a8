//! Pools of worker pods, one for each environment that a namespace has or uses, and one for each
//! function with volumes. Each second the workers report their use, functions are placed by it,
//! and the pool grows or shrinks.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
    time::Duration,
};

use axum::{Router, routing::post};
use futures::{StreamExt, future::join_all, stream};
use parking_lot::Mutex;
use scission_api::{ApiResult, Caller, Path};
use scission_model::{
    Error, FunctionSpec, Key, Name, POD_VOLUMES_PATH, ResolvedEnvironment, Result, Volume, wire::Usage,
};
use scission_poolmgr::placement::{self, Pressure, Worker};
use scission_store::Store;
use serde_json::json;
use tokio::time::{Instant, timeout};

use crate::{
    Pods, Workloads,
    mounts::mount_volumes,
    pods::{DELETION_COST_ANNOTATION, FUNCTIONS_ANNOTATION, Pod},
    workloads::log_failure,
};

const TICK: Duration = Duration::from_secs(1);
const REPORT_PATIENCE: Duration = Duration::from_secs(2);
const POOLS_AT_ONCE: usize = 16;
/// After this the caller tries again, and the reason is logged.
const POD_PATIENCE: Duration = Duration::from_secs(60);
/// A pod that is still there after this was passed over for another, and is used again.
const LEAVING_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Copy)]
pub struct PoolSettings {
    /// For environments that set no poolsize.
    pub default_size: u16,
    /// Unless the poolsize is larger.
    pub most_pods: u16,
    /// How long a pool must have had a pod to spare before it loses one.
    pub calm: Duration,
}

#[derive(Default)]
struct Pool {
    workers: Vec<Worker>,
    reports: HashMap<String, (Instant, Usage)>,
    spare_since: Option<Instant>,
    /// The last pod that was chosen to go, which its watch may still show as ready, and when.
    leaving: Option<(String, Instant)>,
}

/// What a pool's pods are made for.
struct Shape {
    environment: ResolvedEnvironment,
    volumes: Vec<Volume>,
    least_pods: u16,
    most_pods: u16,
}

pub struct Pools {
    store: Store,
    workloads: Arc<Workloads>,
    pods: Arc<Pods>,
    settings: PoolSettings,
    /// Each is locked while it is changed and its pods are told.
    pools: Mutex<HashMap<Key, Arc<tokio::sync::Mutex<Pool>>>>,
}

impl Pool {
    /// A pod that is new here has what its annotation says, as after a change of leader.
    fn take_stock(&mut self, ready: &[Arc<Pod>]) {
        let mut known: HashMap<_, _> = self.workers.drain(..).map(|worker| (worker.name.clone(), worker)).collect();
        let adopt =
            |pod: &Arc<Pod>| Worker { name: pod.name.clone(), functions: pod.functions.clone(), ..Worker::default() };
        self.leaving.take_if(|(_, chosen)| chosen.elapsed() > LEAVING_PATIENCE);
        let staying = ready.iter().filter(|pod| self.leaving.as_ref().is_none_or(|(name, _)| *name != pod.name));
        self.workers = staying.map(|pod| known.remove(&pod.name).unwrap_or_else(|| adopt(pod))).collect();
        self.reports.retain(|name, _| !known.contains_key(name));
    }

    fn record(&mut self, pod: &str, usage: Usage) {
        let Some(worker) = self.workers.iter_mut().find(|worker| worker.name == pod) else { return };
        worker.load = usage.fullness;
        if let Some((then, before)) = self.reports.get(pod) {
            worker.load = worker
                .load
                .max((usage.cpu_seconds_per_core - before.cpu_seconds_per_core) / then.elapsed().as_secs_f64());
            let growth = |(name, busy): (&Name, &u64)| {
                (name.clone(), busy.saturating_sub(before.busy_micros.get(name).copied().unwrap_or(0)))
            };
            worker.activity = usage.busy_micros.iter().map(growth).filter(|(_, time)| *time > 0).collect();
        }
        self.reports.insert(pod.into(), (Instant::now(), usage));
    }
}

impl Pools {
    pub fn new(store: Store, workloads: Arc<Workloads>, pods: Arc<Pods>, settings: PoolSettings) -> Arc<Self> {
        Arc::new(Self { store, workloads, pods, settings, pools: Mutex::default() })
    }

    fn pool(&self, group: &Key) -> Arc<tokio::sync::Mutex<Pool>> {
        self.pools.lock().entry(group.clone()).or_default().clone()
    }

    fn shape(&self, pool: &Key) -> Result<Shape> {
        let term = FunctionSpec::own_pool_term(pool);
        let of_function = self.store.functions.find_first(&term).map(|function| function.spec.clone());
        let owner = of_function.or_else(|| Some(self.store.revisions.find_first(&term)?.spec.function_spec.clone()));
        let name = owner.as_ref().and_then(FunctionSpec::environment_name).unwrap_or(&pool.name);
        let environment = self.store.environment(&pool.sibling(name))?;
        let least_pods = environment.poolsize.unwrap_or(self.settings.default_size);
        Ok(match owner {
            None => Shape { environment, volumes: Vec::new(), least_pods, most_pods: self.settings.most_pods },
            // Most volumes can be on one node only.
            Some(owner) => Shape { environment, volumes: owner.volumes, least_pods: least_pods.min(1), most_pods: 1 },
        })
    }

    async fn scale(&self, pool: &Key, shape: &Shape, replicas: u16) -> Result<()> {
        let path = |volume: &Volume| format!("{POD_VOLUMES_PATH}/{}", volume.name);
        self.workloads.scale_with(pool, replicas, |template| mount_volumes(template, 0, &shape.volumes, path)).await
    }

    /// Only the leader runs this.
    pub async fn manage(self: Arc<Self>) {
        loop {
            let mut wanted: BTreeMap<Key, BTreeSet<Name>> =
                self.store.environments.list(None).iter().map(|own| (own.key(), BTreeSet::new())).collect();
            let mut kept = BTreeSet::new();
            for function in self.store.functions.list(None) {
                // After a failed move to another environment, the old one still serves.
                let serving = function.serving_key().and_then(|key| self.store.revisions.get(&key)?.worker_pool());
                kept.extend(serving.clone());
                for group in function.spec.worker_pool(&function.key()).into_iter().chain(serving) {
                    wanted.entry(group).or_default().insert(function.name().clone());
                }
            }
            wanted.retain(|group, _| {
                self.shape(group)
                    .is_ok_and(|shape| shape.environment.runtime_container().is_none() || kept.contains(group))
            });
            self.pools.lock().retain(|group, pool| wanted.contains_key(group) || Arc::strong_count(pool) > 1);
            for unwanted in
                self.workloads.keys().iter().filter(|group| !wanted.contains_key(group) && !self.is_in_use(group))
            {
                log_failure(unwanted, self.workloads.remove(unwanted).await);
            }
            let pools = &self;
            let tend =
                |(group, functions): (Key, _)| async move { log_failure(&group, pools.tend(&group, functions).await) };
            stream::iter(wanted).for_each_concurrent(POOLS_AT_ONCE, tend).await;
            tokio::time::sleep(TICK).await;
        }
    }

    fn is_in_use(&self, group: &Key) -> bool {
        self.pools.lock().contains_key(group)
    }

    async fn tend(&self, group: &Key, mut functions: BTreeSet<Name>) -> Result<()> {
        let ready = self.pods.ready(group);
        let reports = join_all(ready.iter().map(|pod| self.report(group, pod))).await;
        let pool = self.pool(group);
        let mut pool = pool.lock().await;
        let ready_now = self.pods.ready(group);
        pool.take_stock(&ready_now);
        for (pod, usage) in ready.iter().zip(reports) {
            if !pool.reports.contains_key(&pod.name) && usage.is_some() {
                self.preload(group, pod)?;
            }
            usage.into_iter().for_each(|usage| pool.record(&pod.name, usage));
        }
        // Those made since the list was drawn up.
        let is_ours = |name: &&Name| {
            self.store
                .functions
                .get(&group.sibling(name))
                .is_some_and(|function| function.spec.worker_pool(&function.key()).as_ref() == Some(group))
        };
        functions.extend(
            pool.workers.iter().flat_map(|worker| &worker.functions).filter(is_ours).cloned().collect::<Vec<_>>(),
        );

        let pressure = placement::balance(&mut pool.workers, &functions);
        let shape = self.shape(group)?;
        let least = shape.least_pods;
        let mut replicas = self.workloads.replicas(group).max(least);
        // While pods come or go, their use says little.
        let is_steady = replicas > 0 && pool.workers.len() == usize::from(replicas);
        if is_steady && pressure == Pressure::High && replicas < shape.most_pods {
            replicas += 1;
        }
        let is_idle = || {
            pool.reports.values().all(|(_, usage)| usage.fullness == 0.0)
                && pool.workers.iter().all(|worker| worker.activity.is_empty())
        };
        let has_spare =
            is_steady && replicas > least && if replicas == 1 { is_idle() } else { pressure == Pressure::Low };
        pool.spare_since = has_spare.then(|| pool.spare_since.unwrap_or_else(Instant::now));
        if pool.spare_since.take_if(|since| since.elapsed() > self.settings.calm).is_some() {
            pool.leaving = placement::vacate(&mut pool.workers).map(|name| (name, Instant::now()));
            if let Some((leaving, _)) = &pool.leaving {
                self.workloads
                    .cluster
                    .annotate(
                        &group.namespace,
                        leaving,
                        json!({ DELETION_COST_ANNOTATION: "-1", FUNCTIONS_ANNOTATION: "" }),
                    )
                    .await?;
            }
            replicas -= 1;
        }
        self.publish(group, &pool, &ready_now).await?;
        self.scale(group, &shape, replicas).await
    }

    async fn report(&self, group: &Key, pod: &Pod) -> Option<Usage> {
        let worker = self.workloads.client(&pod.authority, &group.namespace);
        timeout(REPORT_PATIENCE, worker.get("/usage")).await.ok()?.ok()
    }

    /// Has a new pod fetch its loader's compiled code before any request needs it.
    fn preload(&self, group: &Key, pod: &Pod) -> Result<()> {
        let resolved = ResolvedEnvironment { builder: None, ..self.shape(group)?.environment };
        let (worker, namespace) = (self.workloads.client(&pod.authority, &group.namespace), group.namespace.clone());
        tokio::spawn(async move { crate::workers::prepare(&worker, &namespace, &resolved).await });
        Ok(())
    }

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

    /// Makes sure that the pool has a pod on its way.
    async fn wake(&self, group: &Key) -> Result<()> {
        let pool = self.pool(group);
        let mut pool = pool.lock().await;
        pool.spare_since = None;
        let shape = self.shape(group)?;
        self.scale(group, &shape, self.workloads.replicas(group).max(shape.least_pods).max(1)).await
    }

    /// A ready worker of the pool: the function's own, if one is given.
    pub(crate) async fn worker_for(&self, group: &Key, function: Option<&Name>) -> Result<Arc<Pod>> {
        let pool = self.pool(group);
        // The namespace may be on its way out, or over its quota; neither is the function's fault.
        self.wake(group).await.map_err(Error::unavailable)?;
        let none =
            || Error::unavailable(format_args!("no worker pod is ready: {}", self.pods.why_none_is_ready(group)));
        let verdict = |pods: &[Arc<Pod>]| match pods.iter().any(|pod| pod.is_ready) {
            true => Some(Ok(())),
            false => pods.iter().find_map(|pod| pod.missing_claim()).map(|why| Err(Error::invalid(why))),
        };
        timeout(POD_PATIENCE, self.pods.until(group, verdict)).await.map_err(|_| none())??;

        let mut pool = pool.lock().await;
        let ready = self.pods.ready(group);
        pool.take_stock(&ready);
        let chosen = match function {
            Some(function) => placement::place(&mut pool.workers, function),
            None => pool.workers.first().map(|worker| worker.name.clone()),
        };
        self.publish(group, &pool, &ready).await?;
        ready.into_iter().find(|pod| Some(&pod.name) == chosen.as_ref()).ok_or_else(none)
    }
}

/// For routers that find a pool empty. Any replica can answer, leader or not.
pub fn wake_routes(pools: Arc<Pools>) -> Router {
    let wake = async move |_: Caller, Path(group): Path<Key>| -> ApiResult<()> { Ok(pools.wake(&group).await?) };
    Router::new().route("/pools/{namespace}/{name}", post(wake))
}
