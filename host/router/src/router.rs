//! The state that all of a router's requests share.

use std::sync::Arc;

use ipnet::IpNet;
use prometheus_client::registry::Registry;
use scission_api::{Backends, Queues, RouteKeys};
use scission_model::{FunctionSpec, Key, Name, RouteSpec};
use scission_store::Table;

use crate::{
    metrics::Metrics,
    policy::{Policies, TrustedProxies},
    sync::Routing,
};

pub struct RouterSettings {
    pub max_body_bytes: u64,
    /// If set, only these namespaces' routes may fetch an issuer's keys from a private address.
    pub private_hosts: Option<Vec<Name>>,
    pub trusted_proxies: Vec<IpNet>,
}

pub struct Router {
    pub(crate) routing: Arc<Routing>,
    pub(crate) functions: Table<FunctionSpec>,
    pub(crate) routes: Table<RouteSpec>,
    pub(crate) queues: Arc<dyn Queues>,
    pub(crate) max_body_bytes: u64,
    pub(crate) trusted_proxies: TrustedProxies,
    pub(crate) metrics: Metrics,
}

impl Router {
    /// Returns a router that already knows every stored route and function, and follows their changes.
    pub fn new(
        functions: Table<FunctionSpec>,
        routes: Table<RouteSpec>,
        backends: Arc<dyn Backends>,
        queues: Arc<dyn Queues>,
        keys: Arc<dyn RouteKeys>,
        settings: RouterSettings,
        metrics: &mut Registry,
    ) -> Arc<Self> {
        Arc::new(Self {
            routing: Routing::follow(&functions, &routes, backends, Policies::new(keys, settings.private_hosts)),
            functions,
            routes,
            queues,
            max_body_bytes: settings.max_body_bytes,
            trusted_proxies: TrustedProxies(settings.trusted_proxies),
            metrics: Metrics::register(metrics),
        })
    }

    /// Has the next request read this secret's keys again. Routes' statuses say so too, but a moment later.
    pub fn forget_keys(&self, secret: &Key) {
        self.routing.policies.keyrings.forget(secret);
    }
}
