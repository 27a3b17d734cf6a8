//! Calls to router pods.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use axum::body::Body;
use futures::future::{join_all, try_join_all};
use http::{HeaderValue, Method, Request, Response};
use scission_api::{QUEUED_HEADER, Relay, Routers, Watched};
use scission_model::{
    Error, Key, Result,
    wire::{Activity, RouteCounts},
};
use serde::de::DeserializeOwned;
use tokio::time::timeout;

use crate::{Cluster, Pods, Role, pods::Pod};

const CALL_TIMEOUT: Duration = Duration::from_secs(2);

pub struct RouterPods {
    cluster: Cluster,
    pods: Arc<Pods>,
    group: Key,
    relay: Relay,
}

impl RouterPods {
    pub async fn watch(cluster: &Cluster) -> Result<Arc<Self>> {
        let group = Key::new(&cluster.namespace, &Role::Router.name().parse()?);
        Ok(Arc::new(Self {
            cluster: cluster.clone(),
            pods: Pods::watch(cluster, Role::Router).await,
            group,
            relay: Relay::default(),
        }))
    }

    async fn relay_to_any(&self, function: &Key, request: Request<Body>) -> Result<Response<Body>> {
        let router =
            fastrand::choice(self.pods.ready(&self.group)).ok_or_else(|| Error::unavailable("no router is ready"))?;
        let header = |text: &str| HeaderValue::from_str(text).map_err(Error::wrap_internal);
        let sent = self
            .relay
            .send(&router.authority, &header(&self.cluster.token)?, &header(&function.to_string())?, request)
            .await;
        Ok(sent?)
    }

    /// Returns the answers of the ready routers that give one in time.
    async fn ask_each<T: DeserializeOwned>(&self, path: &str) -> Vec<T> {
        let ask = |pod: Arc<Pod>| async move {
            let router = self.cluster.at(&pod.authority, Role::Router, &self.cluster.namespace);
            timeout(CALL_TIMEOUT, router.get::<T>(path)).await
        };
        join_all(self.pods.ready(&self.group).into_iter().map(ask)).await.into_iter().flatten().flatten().collect()
    }

    /// Routers that are starting or stopping may be serving too, so they are asked, but need not answer.
    async fn confirm_one(&self, pod: &Pod, path: &str) -> Result<()> {
        let router = self.cluster.at(&pod.authority, Role::Router, &self.cluster.namespace);
        match timeout(CALL_TIMEOUT, router.send(router.request(Method::GET, path))).await {
            Ok(Ok(_)) => Ok(()),
            _ if !self.pods.ready(&self.group).iter().any(|ready| ready.name == pod.name) => Ok(()),
            failed => {
                if let Ok(Err(error)) = failed {
                    tracing::debug!(pod = pod.name, "the router's confirmation failed: {error:#}");
                }
                Err(Error::unavailable(format_args!("router {} has not confirmed the change", pod.name)))
            }
        }
    }
}

#[async_trait]
impl Routers for RouterPods {
    async fn confirm(&self, watched: Watched, version: u64) -> Result<()> {
        let (routers, path) = (self.pods.of(&self.group), format!("/confirmations/{watched:?}/{version}"));
        try_join_all(routers.iter().filter(|pod| !pod.authority.is_empty()).map(|pod| self.confirm_one(pod, &path)))
            .await
            .map(drop)
    }

    async fn activity(&self, function: &Key) -> Result<Activity> {
        let mut all = Activity::default();
        for one in self.ask_each::<Activity>(&format!("/activity/{function}")).await {
            (all.requests, all.failures) = (all.requests + one.requests, all.failures + one.failures);
            all.recent_micros.extend(one.recent_micros);
            all.recent_failures.extend(one.recent_failures);
        }
        all.recent_failures.sort_by_key(|failure| failure.time);
        Ok(all)
    }

    async fn route_counts(&self, route: &Key) -> Result<Vec<RouteCounts>> {
        Ok(self.ask_each::<Vec<_>>(&format!("/route-counts/{route}")).await.concat())
    }

    async fn invoke(&self, function: &Key, mut request: Request<Body>) -> Result<Response<Body>> {
        request.headers_mut().remove(QUEUED_HEADER);
        self.relay_to_any(function, request).await
    }

    async fn deliver(&self, function: &Key, mut request: Request<Body>) -> Result<Response<Body>> {
        request.headers_mut().insert(QUEUED_HEADER, HeaderValue::from_static("true"));
        self.relay_to_any(function, request).await
    }
}
