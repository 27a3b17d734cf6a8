//! Electing the one replica that reconciles. A Lease's age is measured on this pod's own clock, from when
//! the pod saw the Lease change, so the pods' clocks need not agree.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::{api::coordination::v1::Lease, apimachinery::pkg::apis::meta::v1::MicroTime};
use kube::{Api, api::PostParams};
use scission_model::Result;
use scission_store::from_kube;
use tokio::time::{Instant, sleep, timeout};

use crate::Cluster;

const DURATION: Duration = Duration::from_secs(15);
/// A leader that cannot renew for this long stops, well before another may start.
const RENEW_DEADLINE: Duration = Duration::from_secs(10);
const RENEW_INTERVAL: Duration = Duration::from_secs(2);
const RETRY_INTERVAL: Duration = Duration::from_millis(500);

pub struct Leadership {
    leases: Api<Lease>,
    name: String,
    identity: String,
    /// The Lease's latest resource version, and when this pod first saw it.
    seen: Option<(Option<String>, Instant)>,
}

impl Leadership {
    pub fn new(cluster: &Cluster, role: &str) -> Self {
        let identity = format!("{}_{:08x}", std::env::var("HOSTNAME").unwrap_or_default(), fastrand::u32(..));
        Self {
            leases: Api::namespaced(cluster.kube.clone(), &cluster.namespace),
            name: format!("scission-{role}"),
            identity,
            seen: None,
        }
    }

    /// Waits for the Lease, calls `lead`, and returns only if the Lease is then lost.
    pub async fn hold(&mut self, lead: impl FnOnce()) {
        self.acquire().await;
        tracing::info!("leading {}", self.name);
        lead();
        loop {
            sleep(RENEW_INTERVAL).await;
            if timeout(RENEW_DEADLINE - RENEW_INTERVAL, self.acquire()).await.is_err() {
                return;
            }
        }
    }

    async fn acquire(&mut self) {
        while !self
            .try_to_take()
            .await
            .inspect_err(|error| tracing::debug!("cannot take {}: {error:#}", self.name))
            .unwrap_or(false)
        {
            sleep(RETRY_INTERVAL).await;
        }
    }

    async fn try_to_take(&mut self) -> Result<bool> {
        let mut lease = self.leases.get_opt(&self.name).await.map_err(from_kube)?.unwrap_or_default();
        let version = lease.metadata.resource_version.clone();
        self.seen.take_if(|(seen, _)| *seen != version);
        let has_expired = self.seen.get_or_insert((version.clone(), Instant::now())).1.elapsed() > DURATION;
        let spec = lease.spec.get_or_insert_default();
        if spec.holder_identity.as_ref().is_some_and(|holder| *holder != self.identity) && !has_expired {
            return Ok(false);
        }
        spec.holder_identity = Some(self.identity.clone());
        spec.lease_duration_seconds = Some(DURATION.as_secs() as i32);
        spec.renew_time = Some(MicroTime(Timestamp::now()));
        lease.metadata.name = Some(self.name.clone());
        let written = match version {
            Some(_) => self.leases.replace(&self.name, &PostParams::default(), &lease).await,
            None => self.leases.create(&PostParams::default(), &lease).await,
        };
        written.map(|_| true).map_err(from_kube)
    }

    /// Lets another replica lead at once. The process must end next.
    pub async fn release(self) {
        if let Ok(mut lease) = self.leases.get(&self.name).await
            && lease.spec.get_or_insert_default().holder_identity.take() == Some(self.identity)
        {
            let _ = self.leases.replace(&self.name, &PostParams::default(), &lease).await;
        }
    }
}
