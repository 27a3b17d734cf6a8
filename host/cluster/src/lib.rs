//! The seams, on Kubernetes. The services' logic is the same as in one process; this crate finds
//! their pods, keeps those running, and carries calls to them.

mod access;
mod backends;
mod builders;
mod configuration;
mod containers;
mod events;
mod installation;
mod kubeconfig;
mod lease;
mod mounts;
mod payload;
mod pods;
mod pools;
mod routers;
mod workers;
mod workloads;

use std::sync::Arc;

pub use access::{ClusterAccess, keep_client_accounts};
pub use backends::RemoteBackends;
pub use builders::{BuilderPods, ByKind};
pub use configuration::configuration_routes;
pub use containers::{ContainerLogs, Containers};
pub use events::report_events;
use k8s_openapi::api::core::v1::Pod;
use kube::{
    Api, Resource,
    api::{DeleteParams, Patch, PatchParams},
    core::NamespaceResourceScope,
};
pub use kubeconfig::Kubeconfig;
pub use lease::Leadership;
pub use pods::{Pods, Role};
pub use pools::{PoolSettings, Pools, wake_routes};
use ring::hmac;
pub use routers::RouterPods;
use scission_api::Client;
use scission_model::{Digest, Error, ErrorKind, Name, Result, service_authority};
use scission_store::from_kube;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
pub use workers::WorkerPods;
pub use workloads::Workloads;

/// What tokens must be meant for, so that one stolen from us opens nothing else.
const AUDIENCE: &str = "scission";

/// One of the platform's own pods, in its cluster.
#[derive(Clone)]
pub struct Cluster {
    pub kube: kube::Client,
    /// The platform's namespace.
    pub namespace: Name,
    /// Shared by the platform's pods, and never sent to a tenant's.
    pub token: Arc<str>,
    pods: Client,
}

impl Cluster {
    pub async fn join(token: &str) -> Result<Self> {
        let kube = kube::Client::try_default().await.map_err(from_kube)?;
        let pods = Client::new("http://pods", String::new())?;
        Ok(Self { namespace: kube.default_namespace().parse()?, kube, token: token.into(), pods })
    }

    /// What a namespace's pods of a role accept. It opens nothing anywhere else. Pods that share their
    /// network with a user's container get another than those that run only WASI.
    fn token_for(&self, role: Role, namespace: &Name) -> String {
        let scope = match role {
            Role::Router => return self.token.to_string(),
            Role::Worker | Role::Builder => namespace.to_string(),
            Role::Spare | Role::Container | Role::ContainerBuilder => format!("{namespace}/containers"),
        };
        hex::encode(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, self.token.as_bytes()), scope.as_bytes()))
    }

    /// The namespace that a pod of one of the roles proves with `NAMESPACE:TOKEN`.
    pub fn namespace_of(&self, proof: &str, roles: &[Role]) -> Result<Name> {
        let (namespace, token) = proof.split_once(':').unwrap_or_default();
        let is_proved = |namespace: &Name| {
            roles.iter().any(|role| Digest::of(self.token_for(*role, namespace)) == Digest::of(token))
        };
        namespace
            .parse()
            .ok()
            .filter(is_proved)
            .ok_or_else(|| Error::new(ErrorKind::Unauthorized, "the caller is not a function's pod"))
    }

    /// One of the platform's Services.
    pub fn service(&self, name: &str) -> Client {
        self.pods.redirected(format!("http://{}", service_authority(name, &self.namespace)), self.token.to_string())
    }

    fn at(&self, authority: &str, role: Role, namespace: &Name) -> Client {
        self.pods.redirected(format!("http://{authority}"), self.token_for(role, namespace))
    }

    fn pods_in(&self, namespace: &Name) -> Api<Pod> {
        Api::namespaced(self.kube.clone(), namespace)
    }

    async fn annotate(&self, namespace: &Name, pod: &str, annotations: Value) -> Result<()> {
        let patch = Patch::Merge(json!({ "metadata": { "annotations": annotations } }));
        self.pods_in(namespace).patch(pod, &PatchParams::default(), &patch).await.map(drop).map_err(from_kube)
    }

    /// Succeeds if it has gone already.
    async fn delete<K>(&self, namespace: &Name, name: &str) -> Result<()>
    where
        K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + DeserializeOwned + std::fmt::Debug,
    {
        let deleted =
            Api::<K>::namespaced(self.kube.clone(), namespace).delete(name, &DeleteParams::background()).await;
        deleted
            .map(drop)
            .map_err(from_kube)
            .or_else(|error| if error.kind == ErrorKind::NotFound { Ok(()) } else { Err(error) })
    }
}
