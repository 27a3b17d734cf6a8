//! Pools of worker pods, one for each environment that a namespace has or uses. Each second the
//! workers report their use, functions are placed by it, and the pool grows or shrinks.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
    time::Duration,
};

use axum::{Router, routing::post};
use futures::{StreamExt, future::join_all, stream};
use parking_lot::Mutex;
use scission_api::{ApiResult, Caller, Path};
use scission_model::{Error, Key, Name, Result, wire::Usage};
use scission_poolmgr::placement::{self, Pressure, Worker};
use scission_store::Store;
use serde_json::json;
use tokio::time::{Instant, timeout};

use crate::{
    Pods, Workloads,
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

    fn pool(&self, environment: &Key) -> Arc<tokio::sync::Mutex<Pool>> {
        self.pools.lock().entry(environment.clone()).or_default().clone()
    }

    fn least_pods(&self, environment: &Key) -> Result<u16> {
        Ok(self.store.environment(environment)?.poolsize.unwrap_or(self.settings.default_size))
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
                for environment in function.environment_key().into_iter().chain(serving) {
                    wanted.entry(environment).or_default().insert(function.name().clone());
                }
            }
            wanted.retain(|environment, _| {
                let resolved = self.store.environment(environment);
                resolved.is_ok_and(|resolved| resolved.runtime_container().is_none() || kept.contains(environment))
            });
            self.pools
                .lock()
                .retain(|environment, pool| wanted.contains_key(environment) || Arc::strong_count(pool) > 1);
            for unwanted in self
                .workloads
                .keys()
                .iter()
                .filter(|environment| !wanted.contains_key(environment) && !self.is_in_use(environment))
            {
                log_failure(unwanted, self.workloads.remove(unwanted).await);
            }
            let pools = &self;
            let tend = |(environment, functions): (Key, _)| async move {
                log_failure(&environment, pools.tend(&environment, functions).await)
            };
            stream::iter(wanted).for_each_concurrent(POOLS_AT_ONCE, tend).await;
            tokio::time::sleep(TICK).await;
        }
    }

    fn is_in_use(&self, environment: &Key) -> bool {
        self.pools.lock().contains_key(environment)
    }

    async fn tend(&self, environment: &Key, mut functions: BTreeSet<Name>) -> Result<()> {
        let ready = self.pods.ready(environment);
        let reports = join_all(ready.iter().map(|pod| self.report(environment, pod))).await;
        let pool = self.pool(environment);
        let mut pool = pool.lock().await;
        let ready_now = self.pods.ready(environment);
        pool.take_stock(&ready_now);
        for (pod, usage) in ready.iter().zip(reports) {
            if !pool.reports.contains_key(&pod.name) && usage.is_some() {
                self.preload(environment, pod)?;
            }
            usage.into_iter().for_each(|usage| pool.record(&pod.name, usage));
        }
        // Those made since the list was drawn up.
        let is_ours = |name: &&Name| {
            self.store
                .functions
                .get(&environment.sibling(name))
                .is_some_and(|function| function.environment_key().as_ref() == Some(environment))
        };
        functions.extend(
            pool.workers.iter().flat_map(|worker| &worker.functions).filter(is_ours).cloned().collect::<Vec<_>>(),
        );

        let pressure = placement::balance(&mut pool.workers, &functions);
        let least = self.least_pods(environment)?;
        let mut replicas = self.workloads.replicas(environment).max(least);
        // While pods come or go, their use says little.
        let is_steady = replicas > 0 && pool.workers.len() == usize::from(replicas);
        if is_steady && pressure == Pressure::High && replicas < self.settings.most_pods {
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
                        &environment.namespace,
                        leaving,
                        json!({ DELETION_COST_ANNOTATION: "-1", FUNCTIONS_ANNOTATION: "" }),
                    )
                    .await?;
            }
            replicas -= 1;
        }
        self.publish(environment, &pool, &ready_now).await?;
        self.workloads.scale(environment, replicas).await
    }

    async fn report(&self, environment: &Key, pod: &Pod) -> Option<Usage> {
        let worker = self.workloads.client(&pod.authority, &environment.namespace);
        timeout(REPORT_PATIENCE, worker.get("/usage")).await.ok()?.ok()
    }

    /// Has a new pod fetch its loader's compiled code before any request needs it.
    fn preload(&self, environment: &Key, pod: &Pod) -> Result<()> {
        let resolved = scission_model::ResolvedEnvironment { builder: None, ..self.store.environment(environment)? };
        let (worker, namespace) =
            (self.workloads.client(&pod.authority, &environment.namespace), environment.namespace.clone());
        tokio::spawn(async move { crate::workers::prepare(&worker, &namespace, &resolved).await });
        Ok(())
    }

    async fn publish(&self, environment: &Key, pool: &Pool, ready: &[Arc<Pod>]) -> Result<()> {
        for worker in pool
            .workers
            .iter()
            .filter(|worker| ready.iter().any(|pod| pod.name == worker.name && pod.functions != worker.functions))
        {
            let names: Vec<_> = worker.functions.iter().map(|name| &**name).collect();
            self.workloads
                .cluster
                .annotate(&environment.namespace, &worker.name, json!({ FUNCTIONS_ANNOTATION: names.join(",") }))
                .await?;
        }
        Ok(())
    }

    /// Makes sure that the pool has a pod on its way.
    async fn wake(&self, environment: &Key) -> Result<()> {
        let pool = self.pool(environment);
        let mut pool = pool.lock().await;
        pool.spare_since = None;
        self.workloads
            .scale(environment, self.workloads.replicas(environment).max(self.least_pods(environment)?).max(1))
            .await
    }

    /// A ready worker of the pool: the function's own, if one is given.
    pub(crate) async fn worker_for(&self, environment: &Key, function: Option<&Name>) -> Result<Arc<Pod>> {
        let pool = self.pool(environment);
        // The namespace may be on its way out, or over its quota; neither is the function's fault.
        self.wake(environment).await.map_err(Error::unavailable)?;
        let none =
            || Error::unavailable(format_args!("no worker pod is ready: {}", self.pods.why_none_is_ready(environment)));
        timeout(POD_PATIENCE, self.pods.until_ready(environment)).await.map_err(|_| none())?;

        let mut pool = pool.lock().await;
        let ready = self.pods.ready(environment);
        pool.take_stock(&ready);
        let chosen = match function {
            Some(function) => placement::place(&mut pool.workers, function),
            None => pool.workers.first().map(|worker| worker.name.clone()),
        };
        self.publish(environment, &pool, &ready).await?;
        ready.into_iter().find(|pod| Some(&pod.name) == chosen.as_ref()).ok_or_else(none)
    }
}

/// For routers that find a pool empty. Any replica can answer, leader or not.
pub fn wake_routes(pools: Arc<Pools>) -> Router {
    let wake =
        async move |_: Caller, Path(environment): Path<Key>| -> ApiResult<()> { Ok(pools.wake(&environment).await?) };
    Router::new().route("/pools/{namespace}/{name}", post(wake))
}
