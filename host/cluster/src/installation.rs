//! Whether the platform's own pods are running, and whether the store of state answers.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use kube::api::ListParams;
use scission_api::{Installation, Keys};
use scission_model::{
    Key,
    wire::{Finding, Verdict},
};
use tokio::time::timeout;

use crate::{Cluster, Role, pods::describe, stateless::SWITCHED_OFF};

const SERVICES: [&str; 6] = ["controller", "storage", "buildmgr", "poolmgr", "router", "compiler"];
const STORE_TIMEOUT: Duration = Duration::from_secs(15);

pub struct ClusterInstallation {
    pub cluster: Cluster,
    /// This is `None` if state is switched off.
    pub keys: Option<Arc<dyn Keys>>,
}

impl ClusterInstallation {
    /// A state pod is ready even while its database is away, so only a read shows whether the store works.
    async fn examine_store(&self, keys: &dyn Keys) -> Finding {
        let keyspace = Key::new(&self.cluster.namespace, &self.cluster.namespace);
        let found = match timeout(STORE_TIMEOUT, keys.get(&keyspace, "check")).await {
            Ok(Ok(_)) => Ok("the store answers".into()),
            Ok(Err(error)) => Err(error.message),
            Err(_) => Err(format!("no answer; see `kubectl logs -n {} deployment/scission-state`", keyspace.namespace)),
        };
        Finding::new("state store", Verdict::Failed, found)
    }
}

#[async_trait]
impl Installation for ClusterInstallation {
    async fn diagnose(&self) -> Vec<Finding> {
        let namespace = &self.cluster.namespace;
        let pods = match self.cluster.pods_in(namespace).list(&ListParams::default()).await {
            Ok(pods) => pods,
            Err(error) => return vec![Finding::new("kubernetes", Verdict::Failed, Err(error.to_string()))],
        };
        // `Role::Router` groups pods by their role label, which suits all of the platform's services.
        let pods: Vec<_> =
            pods.iter().filter_map(|pod| describe(pod, Role::Router)).filter(|(_, pod)| !pod.is_leaving).collect();
        let examine = |service: &str| {
            let own: Vec<_> = pods.iter().filter(|(group, _)| *group.name == *service).map(|(_, pod)| pod).collect();
            let ready = own.iter().filter(|pod| pod.is_ready).count();
            let count = format!("{ready} of {} pods are ready", own.len());
            let advice = format!("see `kubectl describe -n {namespace} deployment/scission-{service}`");
            let problem = own.iter().find_map(|pod| pod.problem.clone()).unwrap_or(advice);
            let found = if ready > 0 && ready == own.len() { Ok(count) } else { Err(format!("{count}; {problem}")) };
            Finding::new(service, if ready == 0 { Verdict::Failed } else { Verdict::Warning }, found)
        };
        let mut findings = Vec::from(SERVICES.map(examine));
        match &self.keys {
            Some(keys) => findings.extend([examine("state"), self.examine_store(keys.as_ref()).await]),
            None => findings.push(Finding::new("state", Verdict::Ok, Ok(SWITCHED_OFF.into()))),
        }
        findings
    }
}
