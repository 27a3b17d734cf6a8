//! What a guest may reach over the network.

use std::sync::Arc;

use axum::body::Body;
use http::{HeaderMap, Request, Response};
use scission_model::{AllowedHost, Registry, Result};

use super::http::ConnectionPool;
use crate::capability::Output;

#[derive(Clone, Default)]
pub struct NetGrant {
    pub network: Network,
    pub neighbours: Option<Arc<dyn Neighbours>>,
}

#[derive(Clone, Default)]
pub enum Network {
    #[default]
    Nothing,
    /// A function may reach these hosts, by HTTP or TCP. The pool must serve no other grant.
    Hosts(Arc<[AllowedHost]>, Arc<ConnectionPool>),
    /// A builder may read from these registries.
    Registries(Arc<[Registry]>),
}

/// Connects a function to the request that it is serving, and to the other functions of its namespace.
#[async_trait::async_trait]
pub trait Neighbours: Send + Sync {
    /// Returns a link and a log that stay with the request that is being served now, when the guest turns to another.
    fn for_current_request(&self) -> (Arc<dyn Neighbours>, Output);

    /// Adds the headers that every outgoing request inherits from the request being served.
    fn annotate(&self, headers: &mut HeaderMap);

    /// Sends a request that is addressed to an internal host.
    async fn call(&self, request: Request<Body>) -> Result<Response<Body>>;
}
