//! The API's verbs beyond storing objects: rebuild, read a log, invoke.

use std::sync::Arc;

use axum::{
    Json,
    extract::{Request, State},
    http::{HeaderValue, header},
    response::Response,
};
use jiff::Timestamp;
use scission_api::{ApiResult, Caller, Path, Query, Verb};
use scission_model::{
    BuildStatus, Error, ErrorKind, Function, Key, LogLine, Package, PackageSpec, Spec, Truth,
    wire::{FUNCTION_AUTHORIZATION_HEADER, INVOKED_HEADER, List},
};
use serde::Deserialize;

use crate::Shared;

/// `/v2/namespaces/NAMESPACE/functions/NAME/invoke`
const INVOKE_SEGMENTS: usize = 6;

/// A build that is already under way stands for the one asked for.
pub(crate) async fn rebuild(
    caller: Caller,
    State(controller): Shared,
    Path(key): Path<Key>,
) -> ApiResult<Json<Package>> {
    caller.may(Verb::Update, "packages", Some(&key.namespace)).await?;
    loop {
        let package = controller.store.packages.fetch(&key).await?;
        if package.spec.deployment.is_some() {
            return Err(Error::invalid(format_args!(
                "package \"{}\" was uploaded ready built, so there is nothing to rebuild",
                key.name
            ))
            .into());
        }
        if !package.build_status().is_finished() {
            return Ok(Json(package));
        }
        let mut status = package.status.clone();
        status.buildstatus = BuildStatus::Pending;
        status.buildlog.clear();
        status.readiness.set(package.metadata.generation, Truth::Unknown, "Building", "");
        match controller.store.packages.set_status(&package, status).await {
            Err(error) if error.kind == ErrorKind::Stale => {}
            written => return Ok(Json(written?)),
        }
    }
}

pub(crate) async fn functions_of_package(
    caller: Caller,
    State(controller): Shared,
    Path(key): Path<Key>,
) -> ApiResult<Json<List<Arc<Function>>>> {
    caller.may(Verb::List, "functions", Some(&key.namespace)).await?;
    Ok(Json(List { items: controller.store.functions.find(&PackageSpec::term(&key)) }))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct LogFilter {
    after: Option<Timestamp>,
    request_id: Option<String>,
    /// How many of the newest lines to give.
    limit: Option<usize>,
}

pub(crate) async fn log(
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
    Ok(Json(List { items }))
}

pub(crate) async fn invoke(
    caller: Caller,
    State(controller): Shared,
    Path(key): Path<Key>,
    mut request: Request,
) -> ApiResult<Response> {
    caller.may(Verb::Create, "functions/invoke", Some(&key.namespace)).await?;
    let function = controller.store.functions.fetch(&key).await?;
    if function.status.serving.is_none() {
        let why = function.status.readiness.conditions.first().map_or("", |ready| &ready.message);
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
    *request.uri_mut() = format!("/{subpath}{query}").parse().map_err(Error::invalid)?;

    let mut response = controller.routers.invoke(&key, request).await?;
    if is_proxied {
        // Kubernetes' proxy would rewrite the links in HTML, and the CLI shows only the body.
        response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/octet-stream"));
    }
    response.headers_mut().insert(INVOKED_HEADER, HeaderValue::from_static("true"));
    Ok(response)
}
