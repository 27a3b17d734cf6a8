//! Retires the revisions that a worker still has because it missed their retirement. They hold secrets, and disk.

use std::{sync::Arc, time::Duration};

use futures::future::join_all;
use http::Method;
use scission_model::{Function, Key, Result, wire::IdleRevision};
use tokio::time::{sleep, timeout};

use super::Pools;
use crate::{pods::Pod, workloads::log_failure};

const INTERVAL: Duration = Duration::from_secs(30);

impl Pools {
    /// Never returns.
    pub(super) async fn retire_leftovers(self: Arc<Self>) {
        loop {
            sleep(INTERVAL).await;
            let groups = self.workloads.keys().into_iter();
            let pods: Vec<_> = groups.map(|group| (self.pods.ready(&group), group)).collect();
            let sweep = async |group: &Key, pod: &Pod| {
                log_failure(group, timeout(INTERVAL, self.retire_leftovers_of(group, pod)).await.unwrap_or(Ok(())));
            };
            let mut sweeps = Vec::new();
            for (ready, group) in &pods {
                sweeps.extend(ready.iter().map(|pod| sweep(group, pod)));
            }
            join_all(sweeps).await;
        }
    }

    async fn retire_leftovers_of(&self, group: &Key, pod: &Pod) -> Result<()> {
        let worker = self.workloads.client(&pod.authority, &group.namespace);
        for IdleRevision { name, function } in worker.get::<Vec<IdleRevision>>("/revisions").await? {
            let (function, functions) = (group.sibling(&function), &self.store.functions);
            let serves = |function: &Function| function.status.serving.as_ref() == Some(&name);
            // The mirror may be behind, so the store has the last word.
            if !functions.get(&function).as_deref().is_some_and(serves)
                && !functions.try_fetch(&function).await?.as_ref().is_some_and(serves)
            {
                worker.send(worker.request(Method::DELETE, &format!("/revisions/{}", group.sibling(&name)))).await?;
            }
        }
        Ok(())
    }
}
