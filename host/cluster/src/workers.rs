//! Calls to worker pods, other than functions' own requests.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use futures::future::join_all;
use http::Method;
use scission_api::{Client, Logs, Workers};
use scission_model::{ErrorKind, Failure, Function, Key, LogLine, Name, ResolvedEnvironment, Result, Revision};
use tokio::time::timeout;

use crate::{Cluster, Containers, Pods, Pools, Role, pools::prepare};

/// The timeout of calls that a running worker answers at once.
const CALL_TIMEOUT: Duration = Duration::from_secs(3);

/// The worker pods of every namespace.
pub struct WorkerPods {
    pub cluster: Cluster,
    pub pods: Arc<Pods>,
}

impl WorkerPods {
    /// Asks each of a namespace's workers, and returns the answers that come.
    async fn ask_all(&self, namespace: &Name, method: Method, path: &str) -> Vec<reqwest::Response> {
        let workers: Vec<_> = self
            .pods
            .ready_in(namespace)
            .iter()
            .map(|pod| self.cluster.at(&pod.authority, Role::Worker, namespace))
            .collect();
        let asked =
            workers.iter().map(|worker| timeout(CALL_TIMEOUT, worker.send(worker.request(method.clone(), path))));
        join_all(asked).await.into_iter().flatten().flatten().collect()
    }

    pub fn with_pools(self, pools: Arc<Pools>, containers: Arc<Containers>) -> Arc<dyn Workers> {
        Arc::new(Managed { workers: self, pools, containers })
    }
}

#[async_trait]
impl Logs for WorkerPods {
    async fn logs(&self, function: &Function) -> Result<Vec<LogLine>> {
        let (poolmgr, path) = (self.cluster.service("poolmgr"), format!("/logs/{}", function.metadata.uid));
        let (mut answers, of_containers) = tokio::join!(
            self.ask_all(function.namespace(), Method::GET, &path),
            timeout(CALL_TIMEOUT, poolmgr.send(poolmgr.request(Method::GET, &format!("/logs/{}", function.key())))),
        );
        answers.extend(of_containers.into_iter().flatten());
        let logs = join_all(answers.into_iter().map(reqwest::Response::json::<Vec<LogLine>>)).await;
        let mut lines: Vec<_> = logs.into_iter().flatten().flatten().collect();
        lines.sort_by_key(|line| line.time);
        Ok(lines)
    }
}

struct Managed {
    workers: WorkerPods,
    pools: Arc<Pools>,
    containers: Arc<Containers>,
}

impl Managed {
    async fn worker(&self, environment: &Key, function: Option<&Name>) -> Result<Client> {
        let pod = self.pools.worker_for(environment, function).await?;
        Ok(self.workers.cluster.at(&pod.authority, Role::Worker, &environment.namespace))
    }
}

#[async_trait]
impl Workers for Managed {
    async fn check_environment(&self, namespace: &Name, environment: &ResolvedEnvironment) -> Result<()> {
        let key = Key::new(namespace, &environment.name);
        if environment.runtime_container().is_some() {
            return self.containers.check_environment(&key, environment).await;
        }
        // A container builder is not checked here. Its first build shows whether it works.
        let builder = environment.builder.clone().filter(|_| environment.builder_container().is_none());
        prepare(&self.worker(&key, None).await?, namespace, &ResolvedEnvironment { builder, ..environment.clone() })
            .await
    }

    async fn check(&self, revision: &Arc<Revision>) -> Result<Result<(), Failure>> {
        let Some(pool) = revision.worker_pool() else { return self.containers.provide(revision).await };
        let worker = match self.worker(&pool, Some(&revision.spec.function)).await {
            Err(error) if error.kind == ErrorKind::Invalid => return Ok(Err(Failure::new(error))),
            worker => worker?,
        };
        worker.json(worker.request(Method::POST, "/checks").json(revision)).await
    }

    async fn retire(&self, revision: &Key) {
        self.containers.retire(revision).await;
        self.workers.ask_all(&revision.namespace, Method::DELETE, &format!("/revisions/{revision}")).await;
    }

    fn trouble(&self, revision: &Key) -> Option<Failure> {
        self.containers.trouble(revision)
    }
}
