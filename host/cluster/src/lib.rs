//! The seams, on Kubernetes. The services' logic is the same as in one process; this crate finds
//! their pods, keeps those running, and carries calls to them.

mod access;
mod backends;
mod builders;
mod events;
mod kubeconfig;
mod lease;
mod pods;
mod pools;
mod routers;
mod workers;
mod workloads;

use std::sync::Arc;

pub use access::{ClusterAccess, keep_client_accounts};
pub use backends::RemoteBackends;
pub use builders::BuilderPods;
pub use events::report_events;
pub use kubeconfig::Kubeconfig;
pub use lease::Leadership;
pub use pods::{Pods, Role};
pub use pools::{PoolSettings, Pools, wake_routes};
use ring::hmac;
pub use routers::RouterPods;
use scission_api::Client;
use scission_model::{Name, Result};
use scission_store::from_kube;
pub use workers::WorkerPods;
pub use workloads::Workloads;

/// Where every pod serves its API and probes.
pub const PORT: u16 = 8880;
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

    /// What a namespace's workers and builders accept. It opens nothing anywhere else.
    fn tenant_token(&self, namespace: &Name) -> String {
        hex::encode(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, self.token.as_bytes()), namespace.as_bytes()))
    }

    /// One of the platform's Services.
    pub fn service(&self, name: &str) -> Client {
        self.at(&format!("scission-{name}.{}.svc:{PORT}", self.namespace), None)
    }

    fn at(&self, authority: &str, tenant: Option<&Name>) -> Client {
        self.pods.redirected(
            format!("http://{authority}"),
            tenant.map_or_else(|| self.token.to_string(), |tenant| self.tenant_token(tenant)),
        )
    }
}
