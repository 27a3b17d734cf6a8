//! The list of the API's endpoints, and the handlers of those that concern the whole platform.

use std::sync::Arc;

use axum::{Json, Router, extract::State, http::Method, routing::get};
use schemars::JsonSchema;
use scission_api::{ApiError, ApiResult, BACKUP_PATH, Caller, Endpoints, Operation, Query, Verb};
use scission_model::{
    CanarySpec, ConfigMapSpec, EnvironmentSpec, Error, FunctionSpec, MqTriggerSpec, PackageSpec, RevisionSpec,
    RouteSpec, SecretSpec, TimerSpec, TokenSpec,
    wire::{Dump, Finding, List, PlatformInfo},
};
use serde::Deserialize;

use crate::{
    actions, keys, mcp, queues, resources,
    state::{Controller, Shared},
    state_backup,
};

impl Controller {
    pub fn into_routes(self) -> Router {
        let routes = endpoints(!self.store.is_on_kubernetes()).router;
        let routes = routes.route("/v2/openapi.json", get(async || Json(openapi())));
        let unknown_path =
            async || ApiError(Error::not_found("there is no such API path; routes are served on the router's port"));
        routes.fallback(unknown_path).with_state(Arc::new(self))
    }
}

/// Lists the API's endpoints. Those for secrets, config maps, tokens and backups exist only in a single process,
/// because on Kubernetes the cluster manages these.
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
    endpoints = resources::writable::<MqTriggerSpec>(endpoints);
    endpoints = resources::writable::<CanarySpec>(endpoints);
    if is_one_process {
        endpoints = endpoints.with(
            Operation::new(Method::GET, BACKUP_PATH, "Read every resource, including secrets")
                .query::<BackupRequest>()
                .gives::<Dump>(),
            backup,
        );
        endpoints = resources::writable::<TokenSpec>(endpoints);
        endpoints = resources::writable::<SecretSpec>(endpoints);
        endpoints = resources::writable::<ConfigMapSpec>(endpoints);
    }
    queues::add_to(keys::add_to(mcp::add_to(actions::add_to(endpoints))))
}

/// Returns the OpenAPI document of the whole API, including the storage service's endpoints.
pub fn openapi() -> serde_json::Value {
    scission_api::openapi(
        &[endpoints(true).operations, state_backup::endpoints().operations, scission_storage::endpoints().operations]
            .concat(),
    )
}

#[derive(Deserialize, JsonSchema)]
struct BackupRequest {
    /// `separate` says that the caller also reads /v2/backup/state. It is required if any resource uses state,
    /// asynchronous calls or message queues.
    state: Option<String>,
}

async fn backup(
    caller: Caller,
    State(controller): Shared,
    Query(request): Query<BackupRequest>,
) -> ApiResult<Json<Dump>> {
    caller.may(Verb::Get, "backups", None).await?;
    let database =
        controller.database.as_ref().ok_or_else(|| Error::not_found("this server has no database to back up"))?;
    let dump = database.dump().await?;
    // An older CLI would leave the state out, and report success.
    if request.state.as_deref() != Some("separate") && dump.needs_state() {
        return Err(ApiError(Error::invalid(
            "this backup would lack the server's keys, queues and topics; upgrade the CLI, or in your own client, \
             add ?state=separate and also read /v2/backup/state",
        )));
    }
    Ok(Json(dump))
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
