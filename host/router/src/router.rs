//! The state that all of a router's requests share.

use std::sync::Arc;

use prometheus_client::registry::Registry;
use scission_api::{Backends, Queues};
use scission_model::{FunctionSpec, RouteSpec};
use scission_store::Table;

use crate::{metrics::Metrics, sync::Routing};

pub struct Router {
    pub(crate) routing: Arc<Routing>,
    pub(crate) functions: Table<FunctionSpec>,
    pub(crate) routes: Table<RouteSpec>,
    pub(crate) queues: Arc<dyn Queues>,
    pub(crate) max_body_bytes: u64,
    pub(crate) metrics: Metrics,
}

impl Router {
    /// Returns a router that already knows every stored route and function, and follows their changes.
    pub fn new(
        functions: Table<FunctionSpec>,
        routes: Table<RouteSpec>,
        backends: Arc<dyn Backends>,
        queues: Arc<dyn Queues>,
        max_body_bytes: u64,
        metrics: &mut Registry,
    ) -> Arc<Self> {
        Arc::new(Self {
            routing: Routing::follow(&functions, &routes, backends),
            functions,
            routes,
            queues,
            max_body_bytes,
            metrics: Metrics::register(metrics),
        })
    }
}
