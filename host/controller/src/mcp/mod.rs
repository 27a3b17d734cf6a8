//! Serves a namespace's functions as tools, over the streamable HTTP of the Model Context Protocol (MCP).
//!
//! There are no sessions, so any replica can answer any request. Each POST gets one JSON response. The server opens no
//! stream of its own, which it tells clients by the 405 that GET and DELETE get.

mod call;
mod jsonrpc;
mod methods;
mod slots;
mod tools;
mod version;

use std::sync::Arc;

use axum::{
    Extension, Json,
    extract::{Request, State},
    handler::Handler,
    http::{Method, StatusCode, header},
    response::{IntoResponse, Response},
};
use futures::future::join_all;
use jsonrpc::{Code, Reply, RpcError};
use methods::Exchange;
use scission_api::{ApiResult, Caller, Endpoints, Operation, Path, Verb};
use scission_model::{Error, ErrorKind, FunctionSpec, MIB, Spec};
use serde_json::{Value, value::RawValue};
use slots::CallSlots;
pub(crate) use tools::check_tool_name;
use version::Version;

use crate::{
    resources::Scope,
    state::{Controller, Shared},
};

const NAMESPACE_PATH: &str = "/v2/namespaces/{namespace}/mcp";
/// The rest of the API has the same limit.
const MAX_REQUEST_BYTES: usize = 2 * MIB as usize;
/// All the results of a batch are in memory together.
const MAX_BATCH_MESSAGES: usize = 16;

pub(crate) fn add_to(endpoints: Endpoints<Arc<Controller>>) -> Endpoints<Arc<Controller>> {
    let operation = |path, summary| Operation::new(Method::POST, path, summary).takes::<Value>().gives::<Value>();
    let handler = serve.layer(Extension(CallSlots::default()));
    endpoints
        .with(operation(NAMESPACE_PATH, "List and call a namespace's tools, with a message of MCP"), handler.clone())
        .with(operation("/mcp", "List and call the tools of the token's namespace, with a message of MCP"), handler)
}

async fn serve(
    caller: ApiResult<Caller>,
    State(controller): Shared,
    Extension(slots): Extension<CallSlots>,
    scope: ApiResult<Path<Scope>>,
    request: Request,
) -> ApiResult<Response> {
    let (head, body) = request.into_parts();
    // MCP requires this check, against DNS rebinding. The API serves no pages and has no CORS, so no origin is valid.
    if head.headers.contains_key(header::ORIGIN) {
        let message = "a web page may not use the MCP endpoint; use a client that sends no Origin header";
        return Err(Error::new(ErrorKind::Forbidden, message).into());
    }
    let caller = caller?;
    let namespace = match scope?.0.namespace {
        Some(named) => named,
        None => caller.only_namespace().await.ok_or_else(|| {
            Error::invalid(format_args!("this token is not limited to one namespace; name one, as {NAMESPACE_PATH}"))
        })?,
    };
    caller.may(Verb::List, FunctionSpec::PLURAL, Some(&namespace)).await?;
    let body = call::read_past(body, MAX_REQUEST_BYTES).await.map_err(Error::wrap_invalid)?;
    let exchange = Exchange {
        controller: &controller,
        slots: &slots,
        caller: &caller,
        namespace: &namespace,
        headers: &head.headers,
    };
    let answered = answer(&exchange, &body).await.unwrap_or_else(|error| Some(Reply::from(error).into_response()));
    Ok(answered.unwrap_or_else(|| StatusCode::ACCEPTED.into_response()))
}

/// Answers a message, or a batch of them. Returns `None` if no reply is needed.
async fn answer(exchange: &Exchange<'_>, body: &[u8]) -> Result<Option<Response>, RpcError> {
    let invalid = |message: String| RpcError::malformed(Code::InvalidRequest, message);
    if body.len() > MAX_REQUEST_BYTES {
        let error = invalid(format!("the request exceeds {MAX_REQUEST_BYTES} bytes; send less"));
        return Err(error.with_status(StatusCode::PAYLOAD_TOO_LARGE));
    }
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    let message: &RawValue = serde_json::from_slice(body).map_err(RpcError::unreadable)?;
    let Ok(batch) = serde_json::from_str::<Vec<&RawValue>>(message.get()) else {
        return Ok(exchange.answer(message).await.map(Reply::into_response));
    };
    let version = Version::in_header(exchange.headers)?;
    if !version.has_batches() {
        return Err(invalid(format!("version {} has no batches; send each message by itself", version.0)));
    }
    if !(1..=MAX_BATCH_MESSAGES).contains(&batch.len()) {
        return Err(invalid(format!("a batch must have from 1 to {MAX_BATCH_MESSAGES} messages")));
    }
    let replies = join_all(batch.into_iter().map(|message| exchange.answer(message))).await;
    let replies: Vec<_> = replies.into_iter().flatten().map(|reply| reply.message).collect();
    Ok((!replies.is_empty()).then(|| Json(replies).into_response()))
}
