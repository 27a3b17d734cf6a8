//! The Deployments that run in tenants' namespaces, one for each group of pods. Their pods
//! come from a template that the chart renders.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use futures::StreamExt;
use k8s_openapi::api::{apps::v1::Deployment, core::v1::Service, networking::v1::NetworkPolicy};
use kube::{
    Api, Resource, ResourceExt,
    api::{Patch, PatchParams},
    core::NamespaceResourceScope,
};
use parking_lot::Mutex;
use scission_api::Client;
use scission_model::{Digest, Error, ErrorKind, Key, Name, PLATFORM_PORT, Result};
use scission_store::{Event, follow, from_kube};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{
    Cluster, Role,
    access::{WORKER, create_account},
    labels::{MANAGED_BY, ROLE_LABEL},
    listeners::Listeners,
};

const TEMPLATE_ANNOTATION: &str = "scission.io/template";

#[derive(Clone)]
struct Existing {
    replicas: i32,
    template: String,
    /// Why Kubernetes refuses to create pods, such as a quota or Pod Security.
    refusal: Option<String>,
}

pub struct Workloads {
    pub(crate) cluster: Cluster,
    role: Role,
    /// A PodTemplateSpec.
    template: Value,
    existing: Mutex<HashMap<Key, Existing>>,
    /// These are told of each change that the watch reports.
    pub(crate) listeners: Listeners,
}

fn describe(deployment: &Deployment, role: Role) -> Option<(Key, Existing)> {
    let key =
        Key::new(&deployment.namespace()?.parse().ok()?, &deployment.labels().get(role.group_label())?.parse().ok()?);
    let template = deployment.annotations().get(TEMPLATE_ANNOTATION).cloned().unwrap_or_default();
    let mut conditions = deployment.status.iter().flat_map(|status| status.conditions.iter().flatten());
    let refusal =
        conditions.find(|condition| condition.type_ == "ReplicaFailure").and_then(|failure| failure.message.clone());
    Some((key, Existing { replicas: deployment.spec.as_ref()?.replicas?, template, refusal }))
}

impl Workloads {
    /// Starts watching the role's Deployments. `code_key` is the compiler's public key, for pods that run WASI.
    pub async fn watch(
        cluster: Cluster,
        role: Role,
        mut template: Value,
        code_key: Option<String>,
    ) -> Result<Arc<Self>> {
        code_key.into_iter().try_for_each(|key| add_variable(&mut template, "SCISSION_CODE_KEY", key))?;
        let mut events =
            follow(Api::<Deployment>::all(cluster.kube.clone()), Some(&format!("{ROLE_LABEL}={}", role.name())))
                .boxed();
        let workloads =
            Arc::new(Self { cluster, role, template, existing: Mutex::default(), listeners: Listeners::default() });
        events.next().await.into_iter().for_each(|listed| workloads.observe(listed));
        let watched = workloads.clone();
        tokio::spawn(events.for_each(move |event| {
            watched.observe(event);
            std::future::ready(())
        }));
        Ok(workloads)
    }

    fn observe(&self, event: Event<Deployment>) {
        let mut existing = self.existing.lock();
        let (mut changed, deployments, exist): (HashSet<Key>, _, _) = match event {
            Event::Listed(deployments) => (existing.drain().map(|(key, _)| key).collect(), deployments, true),
            Event::Applied(deployment) => (HashSet::new(), vec![deployment], true),
            Event::Deleted(deployment) => (HashSet::new(), vec![deployment], false),
        };
        for (key, described) in deployments.iter().filter_map(|deployment| describe(deployment, self.role)) {
            if exist {
                existing.insert(key.clone(), described);
            } else {
                existing.remove(&key);
            }
            changed.insert(key);
        }
        drop(existing);
        changed.iter().for_each(|group| self.listeners.notify(group));
    }

    pub(crate) fn keys(&self) -> Vec<Key> {
        self.existing.lock().keys().cloned().collect()
    }

    pub(crate) fn replicas(&self, group: &Key) -> u16 {
        self.existing.lock().get(group).map_or(0, |existing| existing.replicas.try_into().unwrap_or(u16::MAX))
    }

    pub(crate) fn has(&self, group: &Key) -> bool {
        self.existing.lock().contains_key(group)
    }

    pub(crate) fn refusal(&self, group: &Key) -> Option<String> {
        let refusal = self.existing.lock().get(group)?.refusal.clone();
        refusal.map(|refusal| format!("Kubernetes refuses to create the pods: {refusal}"))
    }

    pub(crate) fn client(&self, authority: &str, namespace: &Name) -> Client {
        self.cluster.at(authority, self.role, namespace)
    }

    fn name(&self, group: &Key) -> String {
        let name = format!("scission-{}-{}", self.role.name(), group.name);
        match (name.len() > 63, Name::derive(&name)) {
            (true, Some(shortened)) => shortened.with_suffix(&Digest::of(&name).short()).to_string(),
            _ => name,
        }
    }

    fn labels(&self, group: &Key) -> Value {
        json!({ MANAGED_BY.0: MANAGED_BY.1, ROLE_LABEL: self.role.name(), self.role.group_label(): group.name })
    }

    /// Creates or updates the Deployment, unless it is already as wanted. `fill` customises the pod template.
    pub(crate) async fn scale_with(&self, group: &Key, replicas: u16, fill: impl FnOnce(&mut Value)) -> Result<()> {
        let (mut template, labels) = (self.template.clone(), self.labels(group));
        fill(&mut template);
        // The pod gets only the token's digest, so that permission to read the pod is not enough to call it.
        add_variable(
            &mut template,
            "SCISSION_CALLER_DIGEST",
            Digest::of(self.cluster.token_for(self.role, &group.namespace)).to_string(),
        )?;
        labels
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(name, value)| template["metadata"]["labels"][name] = value.clone());
        let wanted =
            Existing { replicas: replicas.into(), template: Digest::of_value(&template)?.short(), refusal: None };
        let existing = self.existing.lock().get(group).cloned();
        if existing
            .as_ref()
            .is_some_and(|existing| (existing.replicas, &existing.template) == (wanted.replicas, &wanted.template))
        {
            return Ok(());
        }
        if existing.is_none_or(|existing| existing.template != wanted.template) {
            self.prepare_namespace(group).await?;
        }
        // With a claim, the old pod must stop first: a new pod on another node would wait for the claim for ever.
        let volumes = template["spec"]["volumes"].as_array();
        let has_claim = volumes.into_iter().flatten().any(|volume| volume["persistentVolumeClaim"].is_object());
        let spec = json!({
            "replicas": replicas,
            "revisionHistoryLimit": 1,
            "selector": { "matchLabels": labels },
            "strategy": {
                "rollingUpdate": { "maxUnavailable": u8::from(has_claim), "maxSurge": u8::from(!has_claim) },
            },
            "template": template,
        });
        let annotations = json!({ TEMPLATE_ANNOTATION: wanted.template });
        let metadata = json!({ "name": self.name(group), "labels": labels, "annotations": annotations });
        let applied = self.apply::<Deployment>(group, metadata, spec).await?;
        // The watch may already have seen a newer status than this response has, so its refusal is the one kept.
        let mut existing = self.existing.lock();
        let refusal =
            existing.remove(group).or_else(|| Some(describe(&applied, self.role)?.1)).and_then(|known| known.refusal);
        existing.insert(group.clone(), Existing { refusal, ..wanted });
        Ok(())
    }

    /// Creates the pods' account, which has no permissions, and a policy that lets only the platform call the pods.
    async fn prepare_namespace(&self, group: &Key) -> Result<()> {
        create_account(&self.cluster, &group.namespace, WORKER).await?;
        let platform = json!({
            "namespaceSelector": { "matchLabels": { "kubernetes.io/metadata.name": self.cluster.namespace } },
        });
        let spec = json!({
            "podSelector": { "matchLabels": { MANAGED_BY.0: MANAGED_BY.1 } },
            "policyTypes": ["Ingress"],
            "ingress": [{ "from": [platform], "ports": [{ "port": PLATFORM_PORT }] }],
        });
        let metadata = json!({ "name": "scission", "labels": { MANAGED_BY.0: MANAGED_BY.1 } });
        self.apply::<NetworkPolicy>(group, metadata, spec).await.map(drop)
    }

    /// Creates the Service if need be, and returns its authority.
    pub(crate) async fn expose(&self, group: &Key) -> Result<String> {
        let labels = self.labels(group);
        let spec = json!({ "selector": labels, "ports": [{ "port": PLATFORM_PORT }] });
        let service = self.apply::<Service>(group, json!({ "name": self.name(group), "labels": labels }), spec).await?;
        let address = service
            .spec
            .and_then(|spec| spec.cluster_ip?.parse().ok())
            .ok_or_else(|| Error::internal("a Service has no address"))?;
        Ok(std::net::SocketAddr::new(address, PLATFORM_PORT).to_string())
    }

    /// Deletes the group's objects. The Deployment goes last, because a failed removal is retried only while it exists.
    pub(crate) async fn remove(&self, group: &Key) -> Result<()> {
        let name = self.name(group);
        if matches!(self.role, Role::Builder | Role::ContainerBuilder) {
            self.cluster.delete::<Service>(&group.namespace, &name).await?;
        }
        self.cluster.delete::<Deployment>(&group.namespace, &name).await?;
        self.existing.lock().remove(group);
        Ok(())
    }

    async fn apply<K>(&self, group: &Key, metadata: Value, spec: Value) -> Result<K>
    where
        K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + DeserializeOwned + std::fmt::Debug,
    {
        let name = metadata["name"].as_str().unwrap_or_default().to_owned();
        let object =
            json!({ "apiVersion": K::api_version(&()), "kind": K::kind(&()), "metadata": metadata, "spec": spec });
        let api = Api::<K>::namespaced(self.cluster.kube.clone(), &group.namespace);
        api.patch(&name, &PatchParams::apply(MANAGED_BY.1).force(), &Patch::Apply(object)).await.map_err(from_kube)
    }
}

fn add_variable(template: &mut Value, name: &str, value: String) -> Result<()> {
    let variables = template.pointer_mut("/spec/containers/0/env").and_then(Value::as_array_mut);
    variables
        .ok_or_else(|| Error::invalid("the pod template's container has no env list"))?
        .push(json!({ "name": name, "value": value }));
    Ok(())
}

/// Logs a failure, unless the cause is a missing object or a namespace that is being deleted, which are routine.
pub(crate) fn log_failure(group: &Key, result: Result<()>) {
    if let Some(error) =
        result.err().filter(|error| error.kind != ErrorKind::NotFound && !error.message.contains("being terminated"))
    {
        tracing::warn!(%group, cause = ?format!("{error:#}"), "cannot update this group's pods");
    }
}
