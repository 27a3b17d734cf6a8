//! What a route does to a request before a function and a worker are chosen for it.
//!
//! Each rule is a file or a folder here. A rule is compiled when its route changes, so applying it parses no settings,
//! reads no store and takes no global lock.

mod address;
mod auth;
mod cors;
mod guard;
mod jwt;
mod keys;
mod path;
mod rate;

use std::sync::Arc;

pub(crate) use address::TrustedProxies;
use auth::Auth;
pub(crate) use cors::{Cors, CorsReply, preflight_method};
pub(crate) use guard::{Guard, enforce};
use jwt::Issuers;
use keys::Keyrings;
pub(crate) use path::Captures;
use path::PathRewrite;
use rate::Limiters;
use scission_api::RouteKeys;
use scission_model::{Name, PathPattern, Result, Route, RouteSpec};

pub(crate) struct Policy {
    pub cors: Option<Arc<Cors>>,
    pub guard: Option<Arc<Guard>>,
    pub path: PathRewrite,
}

/// Compiles routes' policies, and holds what they share and what must outlast a change to a route.
pub(crate) struct Policies {
    pub keyrings: Keyrings,
    issuers: Issuers,
    limiters: Limiters,
}

impl Policies {
    pub fn new(keys: Arc<dyn RouteKeys>, private_hosts: Option<Vec<Name>>) -> Self {
        Self { keyrings: Keyrings::new(keys), issuers: Issuers::new(private_hosts), limiters: Limiters::default() }
    }

    pub fn compile(&self, route: &Route, spec: &RouteSpec, pattern: &PathPattern) -> Result<Policy> {
        let auth = spec.auth.as_ref().map(|auth| Auth {
            keys: auth.keys.as_ref().map(|secret| self.keyrings.of(route.key().sibling(secret))),
            tokens: auth.jwt.as_ref().map(|jwt| (self.issuers.verifier(route.namespace(), jwt), jwt.scopes.join(" "))),
        });
        let limiter = spec.rate_limit.as_ref().map(|limit| self.limiters.of(route, limit));
        Ok(Policy {
            cors: spec.cors_config.as_ref().map(|config| Cors::compile(config, spec).map(Arc::new)).transpose()?,
            guard: spec.is_guarded().then(|| Arc::new(Guard { auth, limiter })),
            path: PathRewrite::compile(spec, pattern),
        })
    }
}
