//! The REST API under `/v2/`, and the reconciler that admits routes.

mod actions;
mod admission;
mod claims;
mod resources;
mod routes;

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::State,
    routing::{any, get, post},
};
pub use claims::Claims;
pub use routes::start_admitting_routes;
use scission_api::{ApiError, Caller, Logs, Routers};
use scission_model::{
    ArchiveLimits, EnvironmentSpec, Error, FunctionSpec, PackageSpec, RevisionSpec, RouteSpec, wire::PlatformInfo,
};
use scission_storage::Archives;
use scission_store::Store;
use tokio_util::sync::CancellationToken;

pub struct Controller {
    pub store: Store,
    pub storage: Option<Arc<dyn Archives>>,
    pub archive_limits: ArchiveLimits,
    pub claims: Claims,
    pub routers: Arc<dyn Routers>,
    pub logs: Arc<dyn Logs>,
    /// Where users reach their routes.
    pub router_url: String,
    /// Ends watches, which would otherwise hold up a shutdown.
    pub shutdown: CancellationToken,
}

type Shared = State<Arc<Controller>>;

impl Controller {
    pub fn into_routes(self) -> Router {
        const PACKAGE: &str = "/v2/namespaces/{namespace}/packages/{name}";
        const FUNCTION: &str = "/v2/namespaces/{namespace}/functions/{name}";
        Router::new()
            .merge(resources::writable::<EnvironmentSpec>())
            .merge(resources::writable::<PackageSpec>())
            .merge(resources::writable::<FunctionSpec>())
            .merge(resources::writable::<RouteSpec>())
            .merge(resources::readable::<RevisionSpec>())
            .route("/v2/platform", get(platform))
            .route(&format!("{PACKAGE}/rebuild"), post(actions::rebuild))
            .route(&format!("{PACKAGE}/functions"), get(actions::functions_of_package))
            .route(&format!("{FUNCTION}/log"), get(actions::log))
            .route(&format!("{FUNCTION}/invoke"), any(actions::invoke))
            .route(&format!("{FUNCTION}/invoke/"), any(actions::invoke))
            .route(&format!("{FUNCTION}/invoke/{{*subpath}}"), any(actions::invoke))
            .fallback(async || {
                ApiError(Error::not_found("there is no such API path; routes are served on the router's port"))
            })
            .with_state(Arc::new(self))
    }
}

async fn platform(_: Caller, State(controller): Shared) -> Json<PlatformInfo> {
    Json(PlatformInfo {
        version: env!("CARGO_PKG_VERSION").into(),
        router_url: controller.router_url.clone(),
        storage: controller.storage.is_some(),
        archive_limits: controller.archive_limits,
        builtins: (*controller.store.catalog).clone(),
    })
}
