//! The API's operations other than storing objects, such as rebuilding a package, reading a log, invoking a function
//! and running a timer.

use std::sync::Arc;

use axum::{
    Json,
    extract::{Request, State},
    http::{HeaderValue, Method, header},
    response::Response,
};
use jiff::Timestamp;
use schemars::JsonSchema;
use scission_api::{ApiResult, Caller, Endpoints, Operation, Path, Query, Verb};
use scission_model::{
    Error, ErrorKind, Function, FunctionSpec, Key, LogLine, Package, PackageSpec, Spec, Timer, TimerSpec, TimerStatus,
    wire::{Activity, FUNCTION_AUTHORIZATION_HEADER, INVOKED_HEADER, List},
};
use serde::Deserialize;

use crate::{
    rebuilds::pending,
    resources::member,
    state::{Controller, Shared},
};

/// The number of segments in `/v2/namespaces/NAMESPACE/functions/NAME/invoke`.
const INVOKE_SEGMENTS: usize = 6;

pub(crate) fn add_to(endpoints: Endpoints<Arc<Controller>>) -> Endpoints<Arc<Controller>> {
    let package =
        |method, verb, summary| Operation::new(method, format!("{}/{verb}", member::<PackageSpec>()), summary);
    let function = |verb, summary| Operation::new(Method::GET, format!("{}/{verb}", member::<FunctionSpec>()), summary);
    let run = Operation::new(Method::POST, format!("{}/run", member::<TimerSpec>()), "Run a timer now");
    endpoints
        .with(package(Method::POST, "rebuild", "Build a package again").gives::<Package>(), rebuild)
        .with(
            package(Method::GET, "functions", "List the functions that use a package").gives::<List<Function>>(),
            functions_of_package,
        )
        .with(function("log", "Read a function's log").query::<LogFilter>().gives::<List<LogLine>>(), log)
        .with(function("activity", "Read a function's latency and errors").gives::<Activity>(), activity)
        .with_all_below(
            function("invoke", "Call a function, at this path or any below it, and get its response").gives_bytes(),
            invoke,
        )
        .with(run.gives::<Timer>(), run_timer)
}

/// Marks a package for rebuilding. If a build is already under way, no other is started.
async fn rebuild(caller: Caller, State(controller): Shared, Path(key): Path<Key>) -> ApiResult<Json<Package>> {
    caller.may(Verb::Update, "packages", Some(&key.namespace)).await?;
    loop {
        let package = controller.store.packages.fetch(&key).await?;
        if package.spec.deployment.is_some() {
            return Err(Error::invalid(format_args!(
                "package \"{}\" was uploaded already built, so there is nothing to rebuild",
                key.name
            ))
            .into());
        }
        if !package.build_status().is_finished() {
            return Ok(Json(package));
        }
        match controller.store.packages.set_status(&package, pending(&package)).await {
            Err(error) if error.kind == ErrorKind::Stale => {}
            written => return Ok(Json(written?)),
        }
    }
}

async fn functions_of_package(
    caller: Caller,
    State(controller): Shared,
    Path(key): Path<Key>,
) -> ApiResult<Json<List<Arc<Function>>>> {
    caller.may(Verb::List, "functions", Some(&key.namespace)).await?;
    Ok(Json(List::whole(controller.store.functions.find(&PackageSpec::term(&key)))))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct LogFilter {
    #[schemars(with = "Option<String>")]
    after: Option<Timestamp>,
    request_id: Option<String>,
    /// How many of the newest lines to return.
    limit: Option<usize>,
}

async fn log(
    caller: Caller,
    State(controller): Shared,
    Path(key): Path<Key>,
    Query(filter): Query<LogFilter>,
) -> ApiResult<Json<List<LogLine>>> {
    caller.may(Verb::Get, "functions/log", Some(&key.namespace)).await?;
    let mut items = controller.logs.logs(&controller.store.functions.fetch(&key).await?).await?;
    items.retain(|line| {
        filter.after.is_none_or(|after| line.time > after)
            && filter.request_id.as_ref().is_none_or(|id| line.request_id == *id)
    });
    items.drain(..items.len().saturating_sub(filter.limit.unwrap_or(usize::MAX)));
    Ok(Json(List::whole(items)))
}

async fn activity(caller: Caller, State(controller): Shared, Path(key): Path<Key>) -> ApiResult<Json<Activity>> {
    caller.may(Verb::Get, "functions/log", Some(&key.namespace)).await?;
    controller.store.functions.fetch(&key).await?;
    Ok(Json(controller.routers.activity(&key).await?))
}

/// Records the request in the timer's status. A router then fires it, as it would a scheduled tick.
async fn run_timer(caller: Caller, State(controller): Shared, Path(key): Path<Key>) -> ApiResult<Json<Timer>> {
    caller.may(Verb::Update, TimerSpec::PLURAL, Some(&key.namespace)).await?;
    loop {
        let timer = controller.store.timers.fetch(&key).await?;
        timer.validate()?;
        if timer.status.running.is_some() {
            return Err(Error::conflict(format_args!(
                "timer \"{}\" is running now; try again when it has ended",
                key.name
            ))
            .into());
        }
        let status =
            TimerStatus { requested: timer.status.requested.or(Some(Timestamp::now())), ..timer.status.clone() };
        match controller.store.timers.set_status(&timer, status).await {
            Err(error) if error.kind == ErrorKind::Stale => {}
            written => return Ok(Json(written?)),
        }
    }
}

async fn invoke(
    caller: Caller,
    State(controller): Shared,
    Path(key): Path<Key>,
    mut request: Request,
) -> ApiResult<Response> {
    caller.may(Verb::Create, "functions/invoke", Some(&key.namespace)).await?;
    let function = controller.store.functions.fetch(&key).await?;
    if function.status.serving.is_none() {
        let why = function.status.readiness.message();
        return Err(Error::conflict(format_args!("function \"{}\" has nothing to serve: {why}", key.name)).into());
    }
    // The function must never see the caller's token.
    let headers = request.headers_mut();
    headers.remove(header::AUTHORIZATION);
    let is_proxied = headers.remove(scission_api::TOKEN_HEADER).is_some();
    if let Some(own) = headers.remove(FUNCTION_AUTHORIZATION_HEADER) {
        headers.insert(header::AUTHORIZATION, own);
    }
    let subpath = request.uri().path().splitn(INVOKE_SEGMENTS + 2, '/').nth(INVOKE_SEGMENTS + 1).unwrap_or_default();
    let query = request.uri().query().map(|query| format!("?{query}")).unwrap_or_default();
    *request.uri_mut() = format!("/{subpath}{query}").parse().map_err(Error::wrap_invalid)?;

    let mut response = controller.routers.invoke(&key, request).await?;
    if is_proxied {
        // Kubernetes' proxy would rewrite the links in HTML, and the CLI shows only the body.
        response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/octet-stream"));
    }
    response.headers_mut().insert(INVOKED_HEADER, HeaderValue::from_static("true"));
    Ok(response)
}
