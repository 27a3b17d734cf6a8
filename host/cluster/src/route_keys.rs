//! Giving routers the hashes of their routes' keys. Poolmgr makes them, so that routers need no access to secrets.

use std::time::Duration;

use async_trait::async_trait;
use axum::{Json, Router, routing::get};
use scission_api::{ApiResult, Caller, Client, Path, RouteKeys, retrying};
use scission_model::{Error, Key, KeyHashes, Result, SecretSpec, Spec};
use scission_store::Store;

use crate::Cluster;

/// Poolmgr may hear of a new route a little after the router does.
const PATIENCE: Duration = Duration::from_secs(2);

pub fn key_hash_routes(store: Store) -> Router {
    let read = async move |_: Caller, Path(secret): Path<Key>| -> ApiResult<_> {
        if store.routes.find_first(&SecretSpec::term(&secret)).is_none() {
            return Err(Error::unavailable("no known route takes its keys from this secret").into());
        }
        Ok(Json(store.key_hashes(&secret).await?))
    };
    Router::new().route("/key-hashes/{namespace}/{name}", get(read))
}

pub struct RemoteKeys(Client);

impl RemoteKeys {
    pub fn new(cluster: &Cluster) -> Self {
        Self(cluster.service("poolmgr"))
    }
}

#[async_trait]
impl RouteKeys for RemoteKeys {
    async fn hashes(&self, secret: &Key) -> Result<KeyHashes> {
        let path = format!("/key-hashes/{secret}");
        retrying(PATIENCE, || self.0.get(&path)).await
    }
}
