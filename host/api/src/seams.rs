//! How one service reaches another. In one process these are direct calls, and on Kubernetes
//! they are requests to pods; the services cannot tell which.

use std::{path::PathBuf, sync::Arc};

use async_trait::async_trait;
use axum::{
    body::Body,
    http::{Request, Response},
};
use futures::future::BoxFuture;
use scission_model::{
    Configuration, Declared, Failure, Fault, Function, Key, KeyHashes, LogLine, Name, ResolvedEnvironment, Result,
    Revision, Volume,
    wire::{Activity, BuildOutcome, BuildRequest, Finding, RouteCounts},
};
use tokio::sync::watch;

use crate::durable::Keys;

#[async_trait]
pub trait Builders: Send + Sync {
    /// `progress` gets the start of the log as it grows. An error means that the platform failed, not the build,
    /// so the caller should retry. Dropping the future stops the build.
    async fn build(&self, request: &BuildRequest, progress: watch::Sender<String>) -> Result<BuildOutcome>;
}

#[async_trait]
pub trait Workers: Send + Sync {
    /// Fails unless the environment's runtime and builder compile and implement the required interfaces.
    async fn check_environment(&self, namespace: &Name, environment: &ResolvedEnvironment) -> Result<()>;

    /// Has a worker load the revision once. The inner error means that the function failed to load. The outer one
    /// means that the platform failed, so the caller should retry.
    async fn check(&self, revision: &Arc<Revision>) -> Result<Result<(), Failure>>;

    /// Tells the workers that no router sends requests to this revision any longer.
    async fn retire(&self, revision: &Key);

    /// Returns why a revision that passed its check cannot run now, if it cannot.
    fn trouble(&self, _revision: &Key) -> Option<Failure> {
        None
    }
}

#[async_trait]
pub trait Logs: Send + Sync {
    /// Returns the function's log lines, oldest first.
    async fn logs(&self, function: &Function) -> Result<Vec<LogLine>>;
}

/// The kinds of resource that a router watches.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Watched {
    Functions,
    Routes,
}

#[async_trait]
pub trait Routers: Send + Sync {
    /// Returns once every ready router has applied the write that made this resource version.
    async fn confirm(&self, watched: Watched, version: u64) -> Result<()>;

    /// Calls a function as a route would, with the request's own path.
    async fn invoke(&self, function: &Key, request: Request<Body>) -> Result<Response<Body>>;

    /// Calls a function with a stored request. Unlike `invoke`, this keeps the request's `x-fission-` headers.
    async fn deliver(&self, function: &Key, request: Request<Body>) -> Result<Response<Body>>;

    async fn activity(&self, function: &Key) -> Result<Activity>;

    /// Returns the counts of each router that answers, for a route that splits its requests by weight.
    async fn route_counts(&self, route: &Key) -> Result<Vec<RouteCounts>>;
}

/// Where a router learns the keys that routes accept. It never sees the keys themselves.
#[async_trait]
pub trait RouteKeys: Send + Sync {
    /// A secret that does not exist has no keys.
    async fn hashes(&self, secret: &Key) -> Result<KeyHashes>;
}

/// Where a router sends one revision's requests.
pub trait Backend: Send + Sync {
    fn call(self: Arc<Self>, request: Request<Body>) -> BoxFuture<'static, Result<Response<Body>, Fault>>;
}

pub trait Backends: Send + Sync {
    /// A router calls this when a function's serving revision changes, never for a request. It must not block.
    fn backend(&self, function: &Function) -> Option<Arc<dyn Backend>>;
}

/// What a worker needs from the rest of the platform, on behalf of a namespace's functions.
#[async_trait]
pub trait Platform: Send + Sync {
    async fn configuration(&self, namespace: &Name, declared: &Declared) -> Result<Configuration>;

    /// Passes a request for an internal host to a router.
    async fn call(&self, namespace: &Name, request: Request<Body>) -> Result<Response<Body>>;

    /// Returns the store of keys. It may refuse any keyspace outside the namespace.
    fn keys(&self, namespace: &Name) -> Result<Arc<dyn Keys>>;

    fn volume(&self, namespace: &Name, volume: &Volume) -> Result<PathBuf>;
}

#[async_trait]
pub trait Installation: Send + Sync {
    /// Checks the installation's health. The findings must reveal nothing about any one namespace.
    async fn diagnose(&self) -> Vec<Finding>;
}
