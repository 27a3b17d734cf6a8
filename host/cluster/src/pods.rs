//! The pods of one role, kept current by a watch. Reading them takes no lock.

use std::{collections::BTreeSet, net::SocketAddr, sync::Arc};

use arc_swap::ArcSwap;
use futures::StreamExt;
use k8s_openapi::api::core::v1 as core;
use kube::{Api, ResourceExt};
use scission_model::{Key, Name};
use scission_store::{Event, follow};
use tokio::sync::watch;

use crate::{Cluster, PORT};

pub(crate) const MANAGED_BY: (&str, &str) = ("app.kubernetes.io/managed-by", "scission");
pub(crate) const ROLE_LABEL: &str = "scission.io/role";
pub(crate) const ENVIRONMENT_LABEL: &str = "scission.io/environment";
/// The functions placed on a worker. Kept on its pod, so that routers learn it from their watch,
/// and it goes when the pod does.
pub(crate) const FUNCTIONS_ANNOTATION: &str = "scission.io/functions";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    Worker,
    Builder,
    Router,
}

impl Role {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Worker => "worker",
            Self::Builder => "builder",
            Self::Router => "router",
        }
    }
}

#[derive(Debug)]
pub(crate) struct Pod {
    pub name: String,
    /// Empty until it has an address.
    pub authority: String,
    /// Ready, and not on its way out.
    pub is_ready: bool,
    pub functions: BTreeSet<Name>,
    /// Why it is not running, if Kubernetes says.
    problem: Option<String>,
}

type Group = Arc<Vec<Arc<Pod>>>;

/// Grouped by namespace and environment; routers, by namespace and role.
pub struct Pods {
    groups: ArcSwap<imbl::HashMap<Key, Group>>,
    changes: watch::Sender<()>,
}

fn describe(pod: &core::Pod) -> Option<(Key, Pod)> {
    let group = pod.labels().get(ENVIRONMENT_LABEL).or(pod.labels().get(ROLE_LABEL))?;
    let group = Key::new(&pod.namespace()?.parse().ok()?, &group.parse().ok()?);
    let status = pod.status.clone().unwrap_or_default();
    let condition = |kind: &str| status.conditions.iter().flatten().find(|condition| condition.type_ == kind);
    let waiting =
        status.container_statuses.iter().flatten().find_map(|container| container.state.clone()?.waiting?.message);
    let address = status.pod_ip.as_ref().and_then(|ip| ip.parse().ok()).map(|ip| SocketAddr::new(ip, PORT));
    let placed = pod.annotations().get(FUNCTIONS_ANNOTATION).into_iter().flat_map(|names| names.split(','));
    let described = Pod {
        name: pod.name_any(),
        authority: address.map(|address| address.to_string()).unwrap_or_default(),
        is_ready: pod.metadata.deletion_timestamp.is_none()
            && condition("Ready").is_some_and(|ready| ready.status == "True"),
        functions: placed.filter_map(|name| name.parse().ok()).collect(),
        problem: waiting.or_else(|| condition("PodScheduled")?.message.clone()),
    };
    Some((group, described))
}

impl Pods {
    /// Returns once they have been listed.
    pub async fn watch(cluster: &Cluster, role: Role) -> Arc<Self> {
        let api = match role {
            Role::Router => Api::<core::Pod>::namespaced(cluster.kube.clone(), &cluster.namespace),
            _ => Api::all(cluster.kube.clone()),
        };
        let pods = Arc::new(Self { groups: ArcSwap::default(), changes: watch::Sender::new(()) });
        let (mut listed, watched) = (pods.changes.subscribe(), pods.clone());
        tokio::spawn(follow(api, Some(&format!("{ROLE_LABEL}={}", role.name()))).for_each(move |event| {
            watched.apply(event);
            std::future::ready(())
        }));
        let _ = listed.changed().await;
        pods
    }

    fn apply(&self, event: Event<core::Pod>) {
        let current = || imbl::HashMap::clone(&self.groups.load());
        let (mut groups, pods, exist) = match event {
            Event::Listed(pods) => (imbl::HashMap::new(), pods, true),
            Event::Applied(pod) => (current(), vec![pod], true),
            Event::Deleted(pod) => (current(), vec![pod], false),
        };
        for (key, pod) in pods.iter().filter_map(describe) {
            let mut group = groups.remove(&key).map(Arc::unwrap_or_clone).unwrap_or_default();
            group.retain(|other: &Arc<Pod>| other.name != pod.name);
            group.extend(exist.then(|| Arc::new(pod)));
            group.sort_by(|one, other| one.name.cmp(&other.name));
            groups.extend((!group.is_empty()).then(|| (key, Arc::new(group))));
        }
        self.groups.store(groups.into());
        self.changes.send_replace(());
    }

    pub(crate) fn of(&self, group: &Key) -> Group {
        self.groups.load().get(group).cloned().unwrap_or_default()
    }

    pub(crate) fn ready(&self, group: &Key) -> Vec<Arc<Pod>> {
        self.of(group).iter().filter(|pod| pod.is_ready).cloned().collect()
    }

    pub(crate) fn ready_in(&self, namespace: &Name) -> Vec<Arc<Pod>> {
        self.groups.load().keys().filter(|key| key.namespace == *namespace).flat_map(|key| self.ready(key)).collect()
    }

    pub(crate) async fn until_ready(&self, group: &Key) {
        let mut changes = self.changes.subscribe();
        while self.ready(group).is_empty() && changes.changed().await.is_ok() {}
    }

    pub(crate) fn why_none_is_ready(&self, group: &Key) -> String {
        let problem = self.of(group).iter().find_map(|pod| pod.problem.clone());
        problem.unwrap_or_else(|| format!("see `kubectl get events -n {}`", group.namespace))
    }
}
