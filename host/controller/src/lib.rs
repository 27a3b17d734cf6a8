//! The REST API under `/v2/`, and the reconciler that admits routes.

mod actions;
mod admission;
mod claims;
mod quotas;
mod resources;
mod routes;
mod tokens;

use std::sync::Arc;

use axum::{Json, Router, extract::State, http::Method, routing::get};
pub use claims::Claims;
pub use quotas::Quotas;
pub use routes::start_admitting_routes;
use scission_api::{ApiError, ApiResult, BACKUP_PATH, Caller, Endpoints, Installation, Logs, Operation, Routers, Verb};
use scission_model::{
    ArchiveLimits, ConfigMapSpec, EnvironmentSpec, Error, FunctionSpec, PackageSpec, RevisionSpec, RouteSpec,
    SecretSpec, TimerSpec, TokenSpec,
    wire::{Dump, Finding, List, PlatformInfo},
};
use scission_storage::Archives;
use scission_store::{Embedded, Store};
pub use tokens::Tokens;
use tokio_util::sync::CancellationToken;

pub struct Controller {
    pub store: Store,
    pub storage: Option<Arc<dyn Archives>>,
    pub archive_limits: ArchiveLimits,
    pub claims: Claims,
    pub quotas: Quotas,
    /// Set in one process.
    pub database: Option<Arc<Embedded>>,
    pub routers: Arc<dyn Routers>,
    pub logs: Arc<dyn Logs>,
    pub installation: Arc<dyn Installation>,
    /// Where users reach their routes.
    pub router_url: String,
    /// Ends watches, which would otherwise hold up a shutdown.
    pub shutdown: CancellationToken,
}

type Shared = State<Arc<Controller>>;

impl Controller {
    pub fn into_routes(self) -> Router {
        let routes = endpoints(!self.store.is_on_kubernetes()).router;
        let routes = routes.route("/v2/openapi.json", get(async || Json(openapi())));
        let lost =
            async || ApiError(Error::not_found("there is no such API path; routes are served on the router's port"));
        routes.fallback(lost).with_state(Arc::new(self))
    }
}

/// On Kubernetes, secrets, config maps, tokens and backups are the cluster's own.
fn endpoints(is_one_process: bool) -> Endpoints<Arc<Controller>> {
    let mut endpoints = Endpoints::default()
        .with(Operation::new(Method::GET, "/v2/platform", "Describe the platform").gives::<PlatformInfo>(), platform)
        .with(
            Operation::new(Method::GET, "/v2/platform/checks", "Diagnose the installation").gives::<List<Finding>>(),
            checks,
        );
    endpoints = resources::writable::<EnvironmentSpec>(endpoints);
    endpoints = resources::writable::<PackageSpec>(endpoints);
    endpoints = resources::writable::<FunctionSpec>(endpoints);
    endpoints = resources::readable::<RevisionSpec>(endpoints);
    endpoints = resources::writable::<RouteSpec>(endpoints);
    endpoints = resources::writable::<TimerSpec>(endpoints);
    if is_one_process {
        endpoints = endpoints
            .with(Operation::new(Method::GET, BACKUP_PATH, "Read every resource, secrets too").gives::<Dump>(), backup);
        endpoints = resources::writable::<TokenSpec>(endpoints);
        endpoints = resources::writable::<SecretSpec>(endpoints);
        endpoints = resources::writable::<ConfigMapSpec>(endpoints);
    }
    actions::add_to(endpoints)
}

/// The document of the whole API, storage's part too.
pub fn openapi() -> serde_json::Value {
    scission_api::openapi(&[endpoints(true).operations, scission_storage::endpoints().operations].concat())
}

async fn backup(caller: Caller, State(controller): Shared) -> ApiResult<Json<Dump>> {
    caller.may(Verb::Get, "backups", None).await?;
    Ok(Json(controller.database.as_ref().ok_or_else(|| Error::not_found("there is no database here"))?.dump().await?))
}

async fn checks(_: Caller, State(controller): Shared) -> Json<List<Finding>> {
    Json(List::whole(controller.installation.diagnose().await))
}

async fn platform(caller: Caller, State(controller): Shared) -> Json<PlatformInfo> {
    Json(PlatformInfo {
        version: env!("CARGO_PKG_VERSION").into(),
        router_url: controller.router_url.clone(),
        storage: controller.storage.is_some(),
        archive_limits: controller.archive_limits,
        builtins: (*controller.store.catalog).clone(),
        kubernetes: controller.store.is_on_kubernetes(),
        namespace: caller.identity().await.namespace,
    })
}
