//! URLs to functions. A request reads one snapshot of an in-memory table, and takes no lock.

mod activity;
mod forward;
mod headers;
mod internal;
mod listen;
mod metrics;
mod refusal;
mod sync;
mod table;
mod target;
mod timers;

use std::sync::Arc;

use async_trait::async_trait;
use axum::body::Body;
use http::{Request, Response};
use prometheus_client::registry::Registry;
use scission_api::{Backends, Routers, Watched};
use scission_model::{FunctionSpec, Key, Name, Result, RouteSpec, wire::Activity};
use scission_store::Table;

use crate::{metrics::Metrics, sync::Routing, target::Origin};

pub struct Router {
    routing: Arc<Routing>,
    functions: Table<FunctionSpec>,
    routes: Table<RouteSpec>,
    max_body_bytes: u64,
    metrics: Metrics,
}

impl Router {
    /// The table is complete when this returns.
    pub fn new(
        functions: Table<FunctionSpec>,
        routes: Table<RouteSpec>,
        backends: Arc<dyn Backends>,
        max_body_bytes: u64,
        metrics: &mut Registry,
    ) -> Arc<Self> {
        Arc::new(Self {
            routing: Routing::follow(&functions, &routes, backends),
            functions,
            routes,
            max_body_bytes,
            metrics: Metrics::register(metrics),
        })
    }

    /// Answers a function's request for an internal host.
    pub async fn call_within(&self, namespace: &Name, request: Request<Body>) -> Response<Body> {
        self.answer(request, Origin::Function(namespace)).await
    }
}

#[async_trait]
impl Routers for Router {
    async fn confirm(&self, watched: Watched, version: u64) -> Result<()> {
        match watched {
            Watched::Functions => self.functions.reached(version).await,
            Watched::Routes => self.routes.reached(version).await,
        }
        Ok(())
    }

    async fn invoke(&self, function: &Key, request: Request<Body>) -> Result<Response<Body>> {
        Ok(self.answer(request, Origin::Platform(function)).await)
    }

    async fn activity(&self, function: &Key) -> Result<Activity> {
        Ok(self.routing.functions.load().get(function).map(|serving| serving.recorder.read()).unwrap_or_default())
    }
}
