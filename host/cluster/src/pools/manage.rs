//! The leader's work on pools: creating and removing them, placing functions on their workers, and scaling them.
//!
//! A pool gets a pass when its functions, revisions, environment, Deployment or pods change, and when a caller wakes
//! it. A timer runs only to retry, or while the pool has a ready worker: routers call workers directly, so asking a
//! worker is the only way to learn that its load has risen.

use std::{
    collections::{BTreeSet, HashSet},
    sync::Arc,
    time::Duration,
};

use futures::future::join_all;
use parking_lot::Mutex;
use scission_model::{Key, Name, ResolvedEnvironment, Result, wire::Usage};
use scission_poolmgr::placement;
use scission_store::{Queue, Reconcile, Store};
use serde_json::json;
use tokio::{
    sync::Semaphore,
    time::{Instant, sleep, timeout},
};

use super::{
    Pools,
    demand::{Demand, Needs, Runtime},
    prepare,
};
use crate::{
    labels::{DELETION_COST_ANNOTATION, FUNCTIONS_ANNOTATION},
    pods::Pod,
    workloads::log_failure,
};

/// The shortest time between two passes over one pool. CPU load is measured from one pass to the next, so passes
/// that came closer together would mistake a short burst for overload.
const PASS_INTERVAL: Duration = Duration::from_secs(1);
const REPORT_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_CONCURRENT_PASSES: usize = 16;

/// When a pool needs its next pass.
#[derive(PartialEq)]
enum NextPass {
    AfterInterval,
    OnChange,
}

struct Manager {
    pools: Arc<Pools>,
    /// The pools whose demand must be worked out again, because the store has changed.
    stale: Arc<Mutex<HashSet<Key>>>,
    permits: Semaphore,
}

impl Reconcile for Manager {
    const LIMITS_ITSELF: bool = true;

    /// Runs passes until the pool needs no timer. If anything changes meanwhile, the queue calls this again.
    async fn reconcile(&self, group: &Key) -> Result<()> {
        let mut cached: Option<Demand> = None;
        loop {
            let permit = self.permits.acquire().await;
            // The mark is cleared before the store is read, so a change during the read sets it again.
            if self.stale.lock().remove(group) {
                cached = None;
            }
            let demand = cached.get_or_insert_with(|| self.pools.demand(group)).clone();
            let passed = match demand {
                Demand::Wanted(functions) => self.pools.maintain(group, functions).await,
                Demand::Unwanted => self.pools.remove(group).await,
            };
            drop(permit);
            let is_settled = passed.as_ref().is_ok_and(|next| *next == NextPass::OnChange);
            log_failure(group, passed.map(drop));
            sleep(PASS_INTERVAL).await;
            if is_settled {
                return Ok(());
            }
        }
    }
}

/// Calls `changed` with each pool that the store may want now, and later with each pool that a change may affect.
fn listen_to_store(store: &Store, changed: impl Fn(Key) + Clone + Send + 'static) {
    let (reader, notify) = (store.clone(), changed.clone());
    store.functions.listen(move |change| {
        for function in change.old.into_iter().chain(change.new) {
            Needs::of(function, &reader).pools().for_each(&notify);
        }
    });
    let notify = changed.clone();
    store.revisions.listen(move |change| {
        for revision in change.old.into_iter().chain(change.new) {
            revision.spec.function_spec.worker_pool(&revision.function_key()).into_iter().for_each(&notify);
        }
    });
    let reader = store.clone();
    store.environments.listen(move |change| {
        changed(change.key.clone());
        // A function with volumes has a pool of its own, which also depends on the environment.
        let functions = reader.functions.list(Some(&change.key.namespace));
        let pools: BTreeSet<_> = functions.iter().flat_map(|function| Needs::of(function, &reader).pools()).collect();
        pools.into_iter().for_each(&changed);
    });
}

impl Pools {
    /// Starts managing the pools, which goes on in the background until the process ends. Only the leader calls this.
    pub async fn manage(self: Arc<Self>) {
        tokio::spawn(self.clone().retire_leftovers());
        let stale: Arc<Mutex<HashSet<Key>>> = Arc::default();
        let permits = Semaphore::new(MAX_CONCURRENT_PASSES);
        let queue = Queue::new(Manager { pools: self.clone(), stale: stale.clone(), permits });
        for listeners in [&self.pods.listeners, &self.workloads.listeners, &self.woken] {
            let queue = queue.clone();
            listeners.add(move |group: &Key| queue.push(group.clone()));
        }
        // What already exists is listed after the listeners are added, so that no change falls between the two.
        let known: Vec<_> = self.pools.lock().keys().cloned().collect();
        self.workloads.keys().into_iter().chain(known).for_each(|group| queue.push(group));
        listen_to_store(&self.store, move |group: Key| {
            stale.lock().insert(group.clone());
            queue.push(group);
        });
    }

    fn demand(&self, group: &Key) -> Demand {
        let runtime = match self.shape(group) {
            Ok(shape) if shape.environment.runtime_container().is_some() => Runtime::Container,
            Ok(_) => Runtime::Wasi,
            Err(_) => Runtime::Unusable,
        };
        let functions = self.store.functions.list(Some(&group.namespace));
        let needs: Vec<_> = functions.iter().map(|function| Needs::of(function, &self.store)).collect();
        Demand::of(group, runtime, self.store.environments.get(group).is_some(), &needs)
    }

    /// Removes an unwanted pool. If a caller is still using the pool, a later pass tries again.
    async fn remove(&self, group: &Key) -> Result<NextPass> {
        if !self.forget_if_unused(group) {
            return Ok(NextPass::AfterInterval);
        }
        if self.workloads.has(group) {
            self.workloads.remove(group).await?;
        }
        Ok(NextPass::OnChange)
    }

    /// Drops the pool's state and returns true, unless a caller holds the state.
    fn forget_if_unused(&self, group: &Key) -> bool {
        let mut pools = self.pools.lock();
        let is_unused = pools.get(group).is_none_or(|pool| Arc::strong_count(pool) == 1);
        if is_unused {
            pools.remove(group);
        }
        is_unused
    }

    /// Asks the pool's workers for their usage, places the functions by it, and scales the Deployment.
    async fn maintain(&self, group: &Key, mut functions: BTreeSet<Name>) -> Result<NextPass> {
        let ready = self.pods.ready(group);
        let reports = join_all(ready.iter().map(|pod| self.report(group, pod))).await;
        let pool = self.pool(group);
        let mut pool = pool.lock().await;
        let (ready_now, now) = (self.pods.ready(group), Instant::now());
        pool.sync_workers(&ready_now, now);
        for (pod, usage) in ready.iter().zip(reports) {
            let Some(usage) = usage else { continue };
            if !pool.has_reported(&pod.name) {
                self.preload(group, pod)?;
            }
            pool.record(&pod.name, usage, now);
        }
        // A function that was created and placed while this pass waited must keep its place.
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
        let resize =
            pool.resize(self.workloads.replicas(group), shape.bounds, pressure, self.settings.scale_down_after, now);
        if let Some(leaving) = &resize.leaving {
            let annotations = json!({ DELETION_COST_ANNOTATION: "-1", FUNCTIONS_ANNOTATION: "" });
            self.workloads.cluster.annotate(&group.namespace, leaving, annotations).await?;
        }
        self.publish(group, &pool, &ready_now).await?;
        self.scale(group, &shape, resize.replicas).await?;
        // The delay before shrinking and the timeout of a leaving pod also matter only while a pod is ready.
        Ok(if ready_now.is_empty() { NextPass::OnChange } else { NextPass::AfterInterval })
    }

    async fn report(&self, group: &Key, pod: &Pod) -> Option<Usage> {
        let worker = self.workloads.client(&pod.authority, &group.namespace);
        timeout(REPORT_TIMEOUT, worker.get("/usage")).await.ok()?.ok()
    }

    /// Has a new pod fetch its loader's compiled code before any request needs it.
    fn preload(&self, group: &Key, pod: &Pod) -> Result<()> {
        let resolved = ResolvedEnvironment { builder: None, ..self.shape(group)?.environment };
        let (worker, namespace) = (self.workloads.client(&pod.authority, &group.namespace), group.namespace.clone());
        tokio::spawn(async move { prepare(&worker, &namespace, &resolved).await });
        Ok(())
    }
}
