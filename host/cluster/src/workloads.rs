//! The Deployments that run in tenants' namespaces, one for each environment and role. Their pods
//! come from a template that the chart renders.

use std::{collections::HashMap, sync::Arc};

use futures::StreamExt;
use k8s_openapi::api::{apps::v1::Deployment, core::v1::Service, networking::v1::NetworkPolicy};
use kube::{
    Api, Resource, ResourceExt,
    api::{DeleteParams, Patch, PatchParams},
    core::NamespaceResourceScope,
};
use parking_lot::Mutex;
use scission_model::{Digest, Error, ErrorKind, Key, Result};
use scission_store::{Event, follow, from_kube};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{
    Cluster, PORT, Role,
    access::{WORKER, create_account},
    pods::{ENVIRONMENT_LABEL, MANAGED_BY, ROLE_LABEL},
};

const TEMPLATE_ANNOTATION: &str = "scission.io/template";

#[derive(Clone, PartialEq)]
struct Existing {
    replicas: i32,
    template: String,
}

pub struct Workloads {
    pub(crate) cluster: Cluster,
    role: Role,
    /// A PodTemplateSpec.
    template: Value,
    existing: Mutex<HashMap<Key, Existing>>,
}

fn describe(deployment: &Deployment) -> Option<(Key, Existing)> {
    let key =
        Key::new(&deployment.namespace()?.parse().ok()?, &deployment.labels().get(ENVIRONMENT_LABEL)?.parse().ok()?);
    let template = deployment.annotations().get(TEMPLATE_ANNOTATION).cloned().unwrap_or_default();
    Some((key, Existing { replicas: deployment.spec.as_ref()?.replicas?, template }))
}

impl Workloads {
    /// Pods are given the compiler's public key.
    pub async fn watch(cluster: Cluster, role: Role, mut template: Value, code_key: String) -> Result<Arc<Self>> {
        add_variable(&mut template, "SCISSION_CODE_KEY", code_key)?;
        let mut events =
            follow(Api::<Deployment>::all(cluster.kube.clone()), Some(&format!("{ROLE_LABEL}={}", role.name())))
                .boxed();
        let workloads = Arc::new(Self { cluster, role, template, existing: Mutex::default() });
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
        match event {
            Event::Listed(deployments) => *existing = deployments.iter().filter_map(describe).collect(),
            Event::Applied(deployment) => existing.extend(describe(&deployment)),
            Event::Deleted(deployment) => {
                describe(&deployment).into_iter().for_each(|(key, _)| drop(existing.remove(&key)))
            }
        }
    }

    pub(crate) fn keys(&self) -> Vec<Key> {
        self.existing.lock().keys().cloned().collect()
    }

    pub(crate) fn replicas(&self, environment: &Key) -> u16 {
        self.existing.lock().get(environment).map_or(0, |existing| existing.replicas.try_into().unwrap_or(u16::MAX))
    }

    fn name(&self, environment: &Key) -> String {
        let name = format!("scission-{}-{}", self.role.name(), environment.name);
        match (name.len() > 63, scission_model::Name::derive(&name)) {
            (true, Some(shortened)) => shortened.with_suffix(&Digest::of(&name).short()).to_string(),
            _ => name,
        }
    }

    fn labels(&self, environment: &Key) -> Value {
        json!({ MANAGED_BY.0: MANAGED_BY.1, ROLE_LABEL: self.role.name(), ENVIRONMENT_LABEL: environment.name })
    }

    /// Creates the Deployment if need be, and brings it up to the present template.
    pub(crate) async fn scale(&self, environment: &Key, replicas: u16) -> Result<()> {
        let (mut template, labels) = (self.template.clone(), self.labels(environment));
        // Only the digest, since whoever can read the pod need not be allowed to call it.
        add_variable(
            &mut template,
            "SCISSION_CALLER_DIGEST",
            Digest::of(self.cluster.tenant_token(&environment.namespace)).to_string(),
        )?;
        labels
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(name, value)| template["metadata"]["labels"][name] = value.clone());
        let wanted = Existing { replicas: replicas.into(), template: Digest::of_value(&template)?.short() };
        let existing = self.existing.lock().get(environment).cloned();
        if existing.as_ref() == Some(&wanted) {
            return Ok(());
        }
        if existing.is_none_or(|existing| existing.template != wanted.template) {
            self.prepare_namespace(environment).await?;
        }
        let spec = json!({
            "replicas": replicas,
            "revisionHistoryLimit": 1,
            "selector": { "matchLabels": labels },
            "strategy": { "rollingUpdate": { "maxUnavailable": 0, "maxSurge": 1 } },
            "template": template,
        });
        let metadata = json!({ "name": self.name(environment), "labels": labels, "annotations": { TEMPLATE_ANNOTATION: wanted.template } });
        self.apply::<Deployment>(environment, metadata, spec).await?;
        self.existing.lock().insert(environment.clone(), wanted);
        Ok(())
    }

    /// The pods' account, which has no permissions, and a policy that lets only the platform call them.
    async fn prepare_namespace(&self, environment: &Key) -> Result<()> {
        create_account(&self.cluster, &environment.namespace, WORKER).await?;
        let platform = json!({ "namespaceSelector": { "matchLabels": { "kubernetes.io/metadata.name": self.cluster.namespace } } });
        let spec = json!({
            "podSelector": { "matchLabels": { MANAGED_BY.0: MANAGED_BY.1 } },
            "policyTypes": ["Ingress"],
            "ingress": [{ "from": [platform], "ports": [{ "port": PORT }] }],
        });
        let metadata = json!({ "name": "scission", "labels": { MANAGED_BY.0: MANAGED_BY.1 } });
        self.apply::<NetworkPolicy>(environment, metadata, spec).await.map(drop)
    }

    /// Creates the Service if need be, and returns its authority.
    pub(crate) async fn expose(&self, environment: &Key) -> Result<String> {
        let labels = self.labels(environment);
        let spec = json!({ "selector": labels, "ports": [{ "port": PORT }] });
        let service = self
            .apply::<Service>(environment, json!({ "name": self.name(environment), "labels": labels }), spec)
            .await?;
        let address = service
            .spec
            .and_then(|spec| spec.cluster_ip?.parse().ok())
            .ok_or_else(|| Error::internal("a Service has no address"))?;
        Ok(std::net::SocketAddr::new(address, PORT).to_string())
    }

    /// The Deployment goes last, since it is what shows that there is something to remove.
    pub(crate) async fn remove(&self, environment: &Key) -> Result<()> {
        let (name, kube, parameters) = (self.name(environment), &self.cluster.kube, DeleteParams::background());
        let unless_gone = |deleted: kube::Result<()>| {
            deleted
                .map_err(from_kube)
                .or_else(|error| if error.kind == ErrorKind::NotFound { Ok(()) } else { Err(error) })
        };
        if self.role == Role::Builder {
            unless_gone(
                Api::<Service>::namespaced(kube.clone(), &environment.namespace)
                    .delete(&name, &parameters)
                    .await
                    .map(drop),
            )?;
        }
        unless_gone(
            Api::<Deployment>::namespaced(kube.clone(), &environment.namespace)
                .delete(&name, &parameters)
                .await
                .map(drop),
        )?;
        self.existing.lock().remove(environment);
        Ok(())
    }

    async fn apply<K>(&self, environment: &Key, metadata: Value, spec: Value) -> Result<K>
    where
        K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + DeserializeOwned + std::fmt::Debug,
    {
        let name = metadata["name"].as_str().unwrap_or_default().to_owned();
        let object =
            json!({ "apiVersion": K::api_version(&()), "kind": K::kind(&()), "metadata": metadata, "spec": spec });
        let api = Api::<K>::namespaced(self.cluster.kube.clone(), &environment.namespace);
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

/// A namespace that is being deleted refuses new objects, which is no fault.
pub(crate) fn log_failure(environment: &Key, result: Result<()>) {
    if let Some(error) =
        result.err().filter(|error| error.kind != ErrorKind::NotFound && !error.message.contains("being terminated"))
    {
        tracing::warn!(%environment, cause = ?error.message, "cannot keep its pods as they should be");
    }
}
