//! The connection to Kubernetes, and the tokens with which the platform's pods call each other.

use std::sync::Arc;

use aws_lc_rs::hmac;
use k8s_openapi::api::core::v1::Pod;
use kube::{
    Api, Resource,
    api::{DeleteParams, Patch, PatchParams},
    core::NamespaceResourceScope,
};
use scission_api::Client;
use scission_model::{Digest, Error, ErrorKind, Name, Result, service_authority};
use scission_store::from_kube;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::Role;

/// How one of the platform's own pods reaches Kubernetes and other pods.
#[derive(Clone)]
pub struct Cluster {
    pub kube: kube::Client,
    /// The platform's namespace.
    pub namespace: Name,
    /// The secret that the platform's pods share. It is never sent to a tenant's pod.
    pub token: Arc<str>,
    pods: Client,
}

impl Cluster {
    pub async fn join(token: &str) -> Result<Self> {
        let kube = kube::Client::try_default().await.map_err(from_kube)?;
        let pods = Client::new("http://pods", String::new())?;
        Ok(Self { namespace: kube.default_namespace().parse()?, kube, token: token.into(), pods })
    }

    /// Returns the token that a namespace's pods of this role accept, which is valid nowhere else. Pods that share
    /// their network with a user's container get a different token from those that run only WASI.
    pub(crate) fn token_for(&self, role: Role, namespace: &Name) -> String {
        let scope = match role {
            Role::Router => return self.token.to_string(),
            Role::Worker | Role::Builder => namespace.to_string(),
            Role::Spare | Role::Container | Role::ContainerBuilder => format!("{namespace}/containers"),
        };
        hex::encode(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, self.token.as_bytes()), scope.as_bytes()))
    }

    /// Checks a proof of the form `NAMESPACE:TOKEN` from a pod with one of these roles, and returns the namespace.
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

    /// Returns a client for one of the platform's Services.
    pub fn service(&self, name: &str) -> Client {
        self.pods.redirected(format!("http://{}", service_authority(name, &self.namespace)), self.token.to_string())
    }

    /// Returns a client for the pod at this address, with the token that the pod accepts.
    pub(crate) fn at(&self, authority: &str, role: Role, namespace: &Name) -> Client {
        self.pods.redirected(format!("http://{authority}"), self.token_for(role, namespace))
    }

    pub(crate) fn pods_in(&self, namespace: &Name) -> Api<Pod> {
        Api::namespaced(self.kube.clone(), namespace)
    }

    pub(crate) async fn annotate(&self, namespace: &Name, pod: &str, annotations: Value) -> Result<()> {
        let patch = Patch::Merge(json!({ "metadata": { "annotations": annotations } }));
        self.pods_in(namespace).patch(pod, &PatchParams::default(), &patch).await.map(drop).map_err(from_kube)
    }

    /// Deletes an object. An object that is already gone is not an error.
    pub(crate) async fn delete<K>(&self, namespace: &Name, name: &str) -> Result<()>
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
