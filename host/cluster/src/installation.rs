//! Whether the platform's own pods are running.

use async_trait::async_trait;
use kube::api::ListParams;
use scission_api::Installation;
use scission_model::wire::{Finding, Verdict};

use crate::{Cluster, Role, pods::describe};

const SERVICES: [&str; 6] = ["controller", "storage", "buildmgr", "poolmgr", "router", "compiler"];

pub struct ClusterInstallation {
    pub cluster: Cluster,
    pub has_state: bool,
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
        findings.extend(self.has_state.then(|| examine("state")));
        findings
    }
}
