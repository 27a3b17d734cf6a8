//! The pods of one role, kept current by a watch. Reading them takes no lock.

use std::{collections::BTreeSet, net::SocketAddr, sync::Arc};

use arc_swap::ArcSwap;
use futures::StreamExt;
use k8s_openapi::api::core::v1 as core;
use kube::{Api, ResourceExt};
use scission_model::{Key, Name, PLATFORM_PORT};
use scission_store::{Event, follow};
use tokio::sync::watch;

use crate::{
    Cluster, Role,
    labels::{ASSIGNED_ANNOTATION, FUNCTION_LABEL, FUNCTIONS_ANNOTATION, ROLE_LABEL, USER_CONTAINER},
    listeners::Listeners,
};

#[derive(Debug)]
#[cfg_attr(test, derive(Default))]
pub(crate) struct Pod {
    pub name: String,
    /// The pod's `IP:PORT`, which is empty until the pod has an address.
    pub authority: String,
    /// Whether the pod is ready and is not leaving.
    pub is_ready: bool,
    pub functions: BTreeSet<Name>,
    /// Why the pod is not running, if Kubernetes says.
    pub problem: Option<String>,
    /// Whether the pod was deleted or evicted.
    pub is_leaving: bool,
    pub is_deleted: bool,
    /// Whether the pod was taken from a pool of spares, so that no Deployment replaces it.
    pub is_taken: bool,
    pub function: Option<Name>,
    /// The total restart count of the pod's containers.
    pub restarts: u32,
    /// Whether the pod is ready and has loaded its function since its last restart.
    pub is_serving: bool,
    /// Whether the user's container has ever run, and so has a log.
    pub has_run: bool,
    /// Why the user's container does not run, where waiting is unlikely to help.
    pub trouble: Option<String>,
}

type Group = Arc<Vec<Arc<Pod>>>;

/// The pods of one role, grouped by namespace and by the value of the role's group label.
pub struct Pods {
    role: Role,
    groups: ArcSwap<imbl::HashMap<Key, Group>>,
    changes: watch::Sender<()>,
    pub(crate) listeners: Listeners,
}

impl Pod {
    /// Returns a message for the user if the pod names a PersistentVolumeClaim that does not exist.
    pub fn missing_claim(&self) -> Option<String> {
        let rest = self.problem.as_deref().filter(|_| !self.is_leaving)?.split_once("persistentvolumeclaim \"")?.1;
        let (name, _) = rest.split_once("\" not found")?;
        Some(format!("there is no PersistentVolumeClaim \"{name}\"; create it, and run `scission function update`"))
    }
}

/// Returns why a container cannot run. One crash does not count, because Kubernetes restarts the container at once.
fn trouble_of(container: &core::ContainerStatus) -> Option<String> {
    let (state, image) = (container.state.as_ref()?, &container.image);
    let waiting =
        state.waiting.as_ref().map(|waiting| (waiting.reason.as_deref(), waiting.message.as_deref().unwrap_or("")));
    let ended = state.terminated.as_ref().or_else(|| container.last_state.as_ref()?.terminated.as_ref());
    match (waiting, ended) {
        (Some((Some("ErrImagePull" | "ImagePullBackOff" | "ErrImageNeverPull" | "InvalidImageName"), why)), _) => {
            Some(format!("the image {image} cannot be pulled; check its name, and --imagepullsecret: {why}"))
        }
        (Some((Some("CreateContainerConfigError" | "CreateContainerError"), why)), _) => {
            Some(format!("the container cannot be created: {why}"))
        }
        (_, Some(ended)) if state.running.is_none() => match ended.reason.as_deref() {
            Some("StartError") => Some(format!(
                "the container cannot start; check its command: {}",
                ended.message.as_deref().unwrap_or("")
            )),
            _ if container.restart_count == 0 => None,
            Some("OOMKilled") => {
                Some("the container keeps running out of memory; raise the limit with --maxmemory".into())
            }
            _ => Some(format!(
                "the container keeps exiting, with code {}; it must keep running and serve HTTP",
                ended.exit_code
            )),
        },
        _ => None,
    }
}

pub(crate) fn describe(pod: &core::Pod, role: Role) -> Option<(Key, Pod)> {
    let group = pod.labels().get(role.group_label())?;
    let group = Key::new(&pod.namespace()?.parse().ok()?, &group.parse().ok()?);
    let status = pod.status.clone().unwrap_or_default();
    let condition = |kind: &str| status.conditions.iter().flatten().find(|condition| condition.type_ == kind);
    let waiting =
        status.container_statuses.iter().flatten().find_map(|container| container.state.clone()?.waiting?.message);
    let address = status.pod_ip.as_ref().and_then(|ip| ip.parse().ok()).map(|ip| SocketAddr::new(ip, PLATFORM_PORT));
    let placed = pod.annotations().get(FUNCTIONS_ANNOTATION).into_iter().flat_map(|names| names.split(','));
    let containers = status.container_statuses.as_deref().unwrap_or_default();
    let user = containers.iter().find(|container| container.name == USER_CONTAINER);
    let restarts: u32 = containers.iter().map(|container| container.restart_count.unsigned_abs()).sum();
    // An evicted pod stays, though it will never run again.
    let is_leaving = pod.metadata.deletion_timestamp.is_some() || status.phase.as_deref() == Some("Failed");
    let is_ready = !is_leaving && condition("Ready").is_some_and(|ready| ready.status == "True");
    let described = Pod {
        name: pod.name_any(),
        authority: address.map(|address| address.to_string()).unwrap_or_default(),
        is_ready,
        functions: placed.filter_map(|name| name.parse().ok()).collect(),
        problem: waiting.or_else(|| condition("PodScheduled")?.message.clone()),
        is_leaving,
        is_deleted: pod.metadata.deletion_timestamp.is_some(),
        is_taken: pod.owner_references().is_empty(),
        function: pod.labels().get(FUNCTION_LABEL).and_then(|name| name.parse().ok()),
        restarts,
        is_serving: is_ready && pod.annotations().get(ASSIGNED_ANNOTATION) == Some(&restarts.to_string()),
        has_run: user.is_some_and(|user| user.container_id.is_some()),
        trouble: user.and_then(trouble_of).filter(|_| !is_leaving),
    };
    Some((group, described))
}

impl Pods {
    /// Starts the watch, and returns once the pods have been listed.
    pub async fn watch(cluster: &Cluster, role: Role) -> Arc<Self> {
        let api = match role {
            Role::Router => Api::<core::Pod>::namespaced(cluster.kube.clone(), &cluster.namespace),
            _ => Api::all(cluster.kube.clone()),
        };
        let pods = Arc::new(Self {
            role,
            groups: ArcSwap::default(),
            changes: watch::Sender::new(()),
            listeners: Listeners::default(),
        });
        let (mut listed, watched) = (pods.changes.subscribe(), pods.clone());
        tokio::spawn(follow(api, Some(&format!("{ROLE_LABEL}={}", role.name()))).for_each(move |event| {
            watched.apply(event);
            std::future::ready(())
        }));
        let _ = listed.changed().await;
        pods
    }

    fn apply(&self, event: Event<core::Pod>) {
        let mut changed = BTreeSet::new();
        if matches!(event, Event::Listed(_)) {
            // A new list may leave out groups that existed before.
            changed.extend(self.keys());
        }
        let current = || imbl::HashMap::clone(&self.groups.load());
        let (mut groups, pods, exist) = match event {
            Event::Listed(pods) => (imbl::HashMap::new(), pods, true),
            Event::Applied(pod) => (current(), vec![pod], true),
            Event::Deleted(pod) => (current(), vec![pod], false),
        };
        for (key, pod) in pods.iter().filter_map(|pod| describe(pod, self.role)) {
            changed.insert(key.clone());
            let mut group = groups.remove(&key).map(Arc::unwrap_or_clone).unwrap_or_default();
            group.retain(|other: &Arc<Pod>| other.name != pod.name);
            group.extend(exist.then(|| Arc::new(pod)));
            group.sort_by(|one, other| one.name.cmp(&other.name));
            groups.extend((!group.is_empty()).then(|| (key, Arc::new(group))));
        }
        self.groups.store(groups.into());
        self.changes.send_replace(());
        changed.iter().for_each(|group| self.listeners.notify(group));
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

    pub(crate) fn serving(&self, group: &Key) -> Vec<Arc<Pod>> {
        self.of(group).iter().filter(|pod| pod.is_serving).cloned().collect()
    }

    pub(crate) fn staying(&self, group: &Key) -> Vec<Arc<Pod>> {
        self.of(group).iter().filter(|pod| !pod.is_leaving).cloned().collect()
    }

    pub(crate) fn keys(&self) -> Vec<Key> {
        self.groups.load().keys().cloned().collect()
    }

    pub(crate) fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// Waits until `answer` returns a value for the group's pods.
    pub(crate) async fn until<T>(&self, group: &Key, answer: impl Fn(&[Arc<Pod>]) -> Option<T>) -> T {
        let mut changes = self.changes();
        loop {
            if let Some(answer) = answer(&self.of(group)) {
                return answer;
            }
            // The sender lives as long as `self`.
            let _ = changes.changed().await;
        }
    }

    pub(crate) async fn until_ready(&self, group: &Key) {
        self.until(group, |pods| pods.iter().any(|pod| pod.is_ready).then_some(())).await;
    }

    pub(crate) fn why_none_is_ready(&self, group: &Key) -> String {
        let problem = self.of(group).iter().find_map(|pod| pod.problem.clone());
        problem.unwrap_or_else(|| format!("see `kubectl get events -n {}`", group.namespace))
    }
}
