//! What a guest may reach over the network.

use std::sync::Arc;

use axum::body::Body;
use http::{HeaderMap, Request, Response};
use scission_model::{AllowedHost, Registry, Result};

#[derive(Clone, Default)]
pub struct NetGrant {
    pub network: Network,
    pub neighbours: Option<Arc<dyn Neighbours>>,
}

#[derive(Clone)]
pub enum Network {
    /// A function may reach these hosts, by HTTP or TCP.
    Hosts(Arc<[AllowedHost]>),
    /// A builder may read from these registries.
    Registries(Arc<[Registry]>),
}

impl Default for Network {
    fn default() -> Self {
        Self::Hosts(Arc::default())
    }
}

/// Connects a function to the request that it is serving, and to the other functions of its namespace.
#[async_trait::async_trait]
pub trait Neighbours: Send + Sync {
    /// Adds the headers that every outgoing request inherits from the request being served.
    fn annotate(&self, headers: &mut HeaderMap);

    /// Sends a request that is addressed to an internal host.
    async fn call(&self, request: Request<Body>) -> Result<Response<Body>>;
}
