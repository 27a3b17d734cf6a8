//! URLs to functions. A request reads one snapshot of an in-memory table, and takes no lock.

mod forward;
mod headers;
mod internal;
mod listen;
mod refusal;
mod sync;
mod table;

use std::sync::Arc;

use async_trait::async_trait;
use axum::body::Body;
use http::{Request, Response};
use prometheus_client::{metrics::counter::Counter, registry::Registry};
use scission_api::{Backends, Routers, Watched};
use scission_model::{FunctionSpec, Key, Result, RouteSpec};
use scission_store::Table;

use crate::sync::Routing;

pub struct Router {
    routing: Arc<Routing>,
    functions: Table<FunctionSpec>,
    routes: Table<RouteSpec>,
    max_body_bytes: u64,
    /// By the first digit of the status, from 1.
    responses: [Counter; 5],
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
        let responses = std::array::from_fn(|index| {
            let counter = Counter::default();
            let class = ("status".into(), format!("{}xx", index + 1).into());
            metrics.sub_registry_with_label(class).register("responses", "Responses from the router", counter.clone());
            counter
        });
        Arc::new(Self {
            routing: Routing::follow(&functions, &routes, backends),
            functions,
            routes,
            max_body_bytes,
            responses,
        })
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
        Ok(self.answer(request, None, Some(function)).await)
    }
}
