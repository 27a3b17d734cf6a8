//! Calls a tool's function, and turns its response into the tool's result. The limits and shapes are Fission's.
//!
//! A failed call is a result with `isError`, which the model reads. It never holds the cause of a 5xx.

use axum::{
    body::Body,
    http::{HeaderMap, HeaderValue, Method, Request, Response, StatusCode, header, response::Parts},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use futures::TryStreamExt;
use scission_api::Routers;
use scission_model::{Key, MIB, REQUEST_ID_HEADER, TRACE_HEADER, TRACE_STATE_HEADER, text::truncate};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::{
    slots::{CALLS_PER_NAMESPACE, CallSlots},
    tools::Tool,
    version::Version,
};

/// The size limit of the arguments, and of the response.
const MAX_BODY_BYTES: usize = MIB as usize;
/// How much of a 4xx response the model is shown.
const EXCERPT_BYTES: usize = 512;

pub(super) struct Call<'a> {
    pub tool: Tool,
    /// A JSON object.
    pub arguments: &'a str,
    pub trace: HeaderMap,
    pub version: Version,
}

/// Returns the trace context of a request. MCP carries it in `_meta`, and instrumented HTTP clients in headers.
pub(super) fn trace_context(meta: &Value, headers: &HeaderMap) -> HeaderMap {
    let value = |name: &str| match meta[TRACE_HEADER].is_string() {
        true => HeaderValue::from_str(meta[name].as_str()?).ok(),
        false => headers.get(name).cloned(),
    };
    [TRACE_HEADER, TRACE_STATE_HEADER].iter().filter_map(|name| Some((name.parse().ok()?, value(name)?))).collect()
}

impl Call<'_> {
    /// Returns the result of `tools/call`.
    pub async fn run(&self, routers: &dyn Routers, slots: &CallSlots) -> Value {
        match self.content(routers, slots).await {
            Ok(content) => json!({ "content": [content], "isError": false }),
            Err(text) => json!({ "content": [{ "type": "text", "text": text }], "isError": true }),
        }
    }

    async fn content(&self, routers: &dyn Routers, slots: &CallSlots) -> Result<Value, String> {
        let function = &self.tool.function;
        if self.arguments.len() > MAX_BODY_BYTES {
            return Err(format!("the arguments exceed {MAX_BODY_BYTES} bytes; send less"));
        }
        let _slot = timeout(self.tool.timeout, slots.take(&function.namespace)).await.map_err(|_| {
            format!("function invocation failed: {CALLS_PER_NAMESPACE} other calls are running; try again later")
        })?;
        let response = routers.invoke(function, self.request()).await.map_err(|error| {
            tracing::warn!(%function, cause = ?format!("{error:#}"), "a tool's call got no answer from a router");
            "function invocation failed: the platform is unavailable, and the function may or may not have run"
        })?;
        let id = text_of(response.headers(), REQUEST_ID_HEADER).to_owned();
        self.read(response, &id).await.map_err(|problem| format!("{problem} (request {id})"))
    }

    /// The request is made afresh, so the function cannot see the caller's token.
    fn request(&self) -> Request<Body> {
        let mut request = Request::new(Body::from(self.arguments.to_owned()));
        *request.method_mut() = Method::POST;
        *request.headers_mut() = self.trace.clone();
        request.headers_mut().extend([
            (header::CONTENT_TYPE, HeaderValue::from_static("application/json")),
            (header::CONTENT_LENGTH, self.arguments.len().into()),
            (header::ACCEPT_ENCODING, HeaderValue::from_static("identity")),
        ]);
        request
    }

    async fn read(&self, response: Response<Body>, request_id: &str) -> Result<Value, String> {
        let (head, body) = response.into_parts();
        let status = head.status.as_u16();
        let timed_out = || "function invocation timed out".to_owned();
        match head.status {
            StatusCode::GATEWAY_TIMEOUT => return Err(timed_out()),
            other if other.is_success() || other.is_client_error() => {}
            _ => return Err(format!("function invocation failed with status {status}")),
        }
        // The worker lets a function with `streaming` go on for ever, but a tool has one result.
        let limit = if head.status.is_success() { MAX_BODY_BYTES } else { EXCERPT_BYTES };
        let body = timeout(self.tool.timeout, read_past(body, limit)).await.map_err(|_| timed_out())?;
        let body = body.map_err(|_| "function invocation failed before its response was complete")?;
        let encoding = text_of(&head.headers, header::CONTENT_ENCODING.as_str());
        if !encoding.is_empty() && !encoding.eq_ignore_ascii_case("identity") {
            return Err(format!(
                "function returned {status} encoded as {encoding}; it must not compress a tool's result"
            ));
        }
        if head.status.is_client_error() {
            let mut excerpt = String::from_utf8_lossy(&body).into_owned();
            truncate(&mut excerpt, EXCERPT_BYTES);
            return Err(format!("function returned {status}: {excerpt}"));
        }
        if body.len() > MAX_BODY_BYTES {
            return Err(format!("function response exceeded {MAX_BODY_BYTES} bytes"));
        }
        Ok(self.content_block(&head, &body, request_id))
    }

    fn content_block(&self, head: &Parts, body: &[u8], request_id: &str) -> Value {
        let content_type = text_of(&head.headers, header::CONTENT_TYPE.as_str());
        let media = content_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
        let attachment = |kind| json!({ "type": kind, "mimeType": media, "data": BASE64_STANDARD.encode(body) });
        match std::str::from_utf8(body) {
            // Models read SVG as text, and reject it as an image.
            _ if media.starts_with("image/") && media != "image/svg+xml" && !body.is_empty() => attachment("image"),
            _ if media.starts_with("audio/") && self.version.has_audio() && !body.is_empty() => attachment("audio"),
            Ok(text) if !text.contains('\0') => json!({ "type": "text", "text": text }),
            _ => {
                let Key { namespace, name } = &self.tool.function;
                let resource = json!({
                    "uri": format!("scission://{namespace}/{name}/{request_id}"),
                    "mimeType": if media.is_empty() { "application/octet-stream" } else { content_type },
                    "blob": BASE64_STANDARD.encode(body),
                });
                json!({ "type": "resource", "resource": resource })
            }
        }
    }
}

fn text_of<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

/// Reads a body to its end, or until more than `limit` bytes have come.
pub(super) async fn read_past(body: Body, limit: usize) -> Result<Vec<u8>, axum::Error> {
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    while bytes.len() <= limit
        && let Some(chunk) = chunks.try_next().await?
    {
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}
