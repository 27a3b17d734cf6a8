//! The HTTP APIs of worker and builder pods.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::State,
    response::Response,
    routing::{delete, get, post},
};
use futures::stream;
use scission_api::{
    Access, ApiResult, Backend, Builders, Caller, JsonBody, Path, json_lines_response, receiving_relayed,
};
use scission_model::{
    Failure, Fault, FaultKind, Key, LogLine, Name, ResolvedEnvironment, Result,
    wire::{BuildEvent, BuildRequest, Usage},
};
use tokio::sync::watch;

use crate::function::FunctionHost;

type Host = State<Arc<FunctionHost>>;

/// Whoever has the pod's token may do all of this, so these handlers only take a `Caller`.
pub fn worker_routes(host: Arc<FunctionHost>, access: Arc<dyn Access>, others: Router) -> Router {
    let routes = Router::new()
        .route("/revisions", post(add_revision).get(async |_: Caller, State(host): Host| Json(host.idle_revisions())))
        .route(
            "/revisions/{namespace}/{name}",
            delete(async |_: Caller, State(host): Host, Path(key): Path<Key>| host.retire(&key)),
        )
        .route("/checks", post(check))
        .route("/environments/{namespace}", post(prepare))
        .route(
            "/logs/{uid}",
            get(async |_: Caller, State(host): Host, Path(uid): Path<String>| Json::<Vec<LogLine>>(host.logs(&uid))),
        )
        .route("/usage", get(async |_: Caller, State(host): Host| Json::<Usage>(host.usage())))
        .with_state(host.clone());
    receiving_relayed(routes.merge(others), access, move |revision, request| {
        let function = host.find(&revision);
        async move {
            function
                .ok_or_else(|| Fault::new(FaultKind::NotReady, "this worker does not have the revision"))?
                .call(request)
                .await
        }
    })
}

async fn add_revision(_: Caller, State(host): Host, body: JsonBody) -> ApiResult<()> {
    host.host(&body.parse()?);
    Ok(())
}

async fn check(_: Caller, State(host): Host, body: JsonBody) -> ApiResult<Json<Result<(), Failure>>> {
    Ok(Json(host.check(&body.parse()?).await?))
}

async fn prepare(_: Caller, State(host): Host, Path(namespace): Path<Name>, body: JsonBody) -> ApiResult<()> {
    Ok(host.programs().prepare_environment(&namespace, &body.parse::<ResolvedEnvironment>()?).await?)
}

pub fn builder_routes(runner: Arc<dyn Builders>) -> Router {
    Router::new().route("/builds", post(build)).with_state(runner)
}

/// The build lives in the response's stream, so it stops when the caller goes.
async fn build(_: Caller, State(runner): State<Arc<dyn Builders>>, body: JsonBody) -> ApiResult<Response> {
    let request: BuildRequest = body.parse()?;
    let (progress, log) = watch::channel(String::new());
    let finished =
        stream::once(async move { BuildEvent::Finished(runner.build(&request, progress).await.map(Box::new)) });
    let reports = stream::unfold(log, async |mut log| {
        let event = match tokio::time::timeout(BuildEvent::HEARTBEAT, log.changed()).await {
            Ok(changed) => changed.map(|()| BuildEvent::Progress(log.borrow_and_update().clone())).ok()?,
            Err(_) => BuildEvent::Alive,
        };
        Some((event, log))
    });
    Ok(json_lines_response(stream::select(reports, finished)))
}
