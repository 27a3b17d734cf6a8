//! The error responses that the platform sends when a function cannot answer. Each holds the request id, which is
//! also logged with the cause.

use axum::{Json, body::Body, response::IntoResponse};
use http::{HeaderName, HeaderValue, Method, Response, StatusCode, header};
use scission_model::{Fault, FaultKind, Key};
use serde_json::json;

pub(crate) struct Refusal {
    pub fault: Fault,
    function: Option<Key>,
    header: Option<Box<(HeaderName, HeaderValue)>>,
}

impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Self {
        Self { fault, function: None, header: None }
    }
}

impl Refusal {
    /// Refuses a request that matched no route. `allowed` lists the methods with which it would have matched.
    pub fn unrouted(allowed: Vec<Method>) -> Self {
        let mut allowed: Vec<_> = allowed.iter().map(Method::as_str).collect();
        if allowed.is_empty() {
            return Fault::new(FaultKind::NoRoute, "no route matches this URL").into();
        }
        allowed.sort_unstable();
        allowed.dedup();
        Self::from(Fault::new(FaultKind::MethodNotAllowed, "no route for this URL has this method"))
            .with_header(header::ALLOW, allowed.join(", "))
    }

    pub fn with_header(self, name: HeaderName, value: String) -> Self {
        Self { header: value.try_into().ok().map(|value| Box::new((name, value))), ..self }
    }

    pub fn in_function(self, function: Key) -> Self {
        Self { function: Some(function), ..self }
    }

    pub fn response(&self, request_id: &HeaderValue, trace: Option<&HeaderValue>) -> Response<Body> {
        let (kind, cause, request_id) = (self.fault.kind, &*self.fault.cause, request_id.to_str().unwrap_or_default());
        let trace_id = trace.and_then(|parent| parent.to_str().ok()?.split('-').nth(1));
        let trace_id = trace_id.filter(|id| id.len() == 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let (status, component) = match kind {
            FaultKind::BadRequest => (StatusCode::BAD_REQUEST, "router"),
            FaultKind::NoRoute => (StatusCode::NOT_FOUND, "router"),
            FaultKind::MethodNotAllowed => (StatusCode::METHOD_NOT_ALLOWED, "router"),
            FaultKind::BodyTooLarge => (StatusCode::PAYLOAD_TOO_LARGE, "router"),
            FaultKind::Busy => (StatusCode::TOO_MANY_REQUESTS, "worker"),
            FaultKind::NotReady => (StatusCode::INTERNAL_SERVER_ERROR, "router"),
            FaultKind::FunctionFailed => (StatusCode::INTERNAL_SERVER_ERROR, "function"),
            FaultKind::Timeout => (StatusCode::GATEWAY_TIMEOUT, "function"),
            FaultKind::Unsupported => (StatusCode::NOT_IMPLEMENTED, "worker"),
            FaultKind::Unauthorized => (StatusCode::UNAUTHORIZED, "router"),
            FaultKind::Forbidden => (StatusCode::FORBIDDEN, "router"),
            FaultKind::StoreUnavailable | FaultKind::AuthUnavailable => (StatusCode::SERVICE_UNAVAILABLE, "router"),
            FaultKind::QueueFull | FaultKind::RateLimited => (StatusCode::TOO_MANY_REQUESTS, "router"),
            FaultKind::TooDeep => (StatusCode::LOOP_DETECTED, "router"),
        };
        match &self.function {
            Some(function) => {
                tracing::warn!(request_id, trace_id, %function, status = status.as_u16(), cause, "a request failed")
            }
            None => tracing::debug!(request_id, status = status.as_u16(), cause, "a request was refused"),
        }
        // These causes may quote the function's output, which callers must not see.
        let message = match kind {
            FaultKind::NotReady => {
                "the function is missing or not ready; search the server's log for the request id to find the cause"
            }
            FaultKind::FunctionFailed => "the function failed; search the log for the request id to find the cause",
            _ => cause,
        };
        let mut body = json!({ "component": component, "reason": kind, "message": message, "requestId": request_id });
        if let Some(trace_id) = trace_id {
            body["traceId"] = trace_id.into();
        }
        let mut response = (status, [("x-fission-component", component)], Json(body)).into_response();
        if matches!(
            kind,
            FaultKind::Busy | FaultKind::QueueFull | FaultKind::StoreUnavailable | FaultKind::AuthUnavailable
        ) {
            response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
        }
        response.headers_mut().extend(self.header.as_deref().cloned());
        response
    }
}
