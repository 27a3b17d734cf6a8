//! Calls a function once with a stored message, and reads its answer to the end.

use std::time::Duration;

use axum::{
    body::Body,
    http::{HeaderName, HeaderValue, Method, Request, StatusCode, header},
};
use bytes::Bytes;
use http_body_util::BodyExt;
use scission_api::QUEUED_HEADER;
use scission_model::{
    CALL_DEPTH_HEADER, Key, REQUEST_ID_HEADER,
    text::truncate,
    wire::queues::{Attempt, INVOCATION_ID_HEADER, InvocationStatus, Message},
};
use tokio::time::timeout;

use crate::dispatcher::Dispatcher;

const INVOCATION_ID: HeaderName = HeaderName::from_static(INVOCATION_ID_HEADER);
const ATTEMPT: HeaderName = HeaderName::from_static("x-fission-invocation-attempt");
const DEPTH: HeaderName = HeaderName::from_static("x-fission-invocation-depth");
pub const MAX_DETAIL_BYTES: usize = 512;
/// Workers enforce a function's timeout. After this much longer, the router or the worker must have been lost.
const GRACE: Duration = Duration::from_secs(90);
const LONGEST_WAIT_AFTER_REFUSAL: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Answer {
    /// Absent if there was no response, or if it was cut short.
    pub status: Option<StatusCode>,
    pub content_type: Option<String>,
    /// The start of the body; or, with no status, what went wrong.
    pub body: Bytes,
    pub is_truncated: bool,
    /// Whether the platform turned the call away, so that it says nothing about the function or the message.
    pub is_refusal: bool,
}

impl Answer {
    fn none(cause: impl std::fmt::Display, is_refusal: bool) -> Self {
        Self { body: cause.to_string().into(), is_refusal, ..Self::default() }
    }

    pub fn is_success(&self) -> bool {
        self.status.is_some_and(|status| status.is_success())
    }

    /// Whether it counts among the function's failures.
    pub fn is_failure(&self) -> bool {
        !self.is_success() && !self.is_refusal
    }

    pub fn summary(&self) -> Attempt {
        let kept = if self.is_success() { 0 } else { self.body.len().min(MAX_DETAIL_BYTES) };
        let mut detail = String::from_utf8_lossy(&self.body[..kept]).trim().to_owned();
        truncate(&mut detail, MAX_DETAIL_BYTES);
        Attempt { status: self.status.map(|status| status.as_u16()), detail }
    }
}

/// Returns how long to wait after the platform has turned away this attempt.
pub fn wait_after_refusal(attempts: u32) -> Duration {
    (Duration::from_millis(500) * attempts).min(LONGEST_WAIT_AFTER_REFUSAL).mul_f64(0.5 + fastrand::f64() / 2.0)
}

impl Dispatcher {
    /// Keeps up to `kept_bytes` of the response's body.
    pub(crate) async fn attempt(
        &self,
        function: &Key,
        status: &InvocationStatus,
        message: &Message,
        kept_bytes: usize,
    ) -> Answer {
        let request = match request(status, message) {
            Ok(request) => request,
            Err(error) => return Answer::none(format_args!("the message is not a valid request: {error}"), false),
        };
        let answer = timeout(self.patience(function), self.exchange(function, request, kept_bytes)).await;
        answer.unwrap_or_else(|_| Answer::none("the response did not end in time", false))
    }

    async fn exchange(&self, function: &Key, request: Request<Body>, kept_bytes: usize) -> Answer {
        let mut response = match self.routers.deliver(function, request).await {
            Ok(response) => response,
            Err(error) => {
                self.warn("cannot reach a router", &error);
                return Answer::none("no router could be reached", true);
            }
        };
        let (mut body, mut is_truncated) = (Vec::new(), false);
        while let Some(frame) = response.body_mut().frame().await {
            let Ok(frame) = frame else { return Answer::none("the response was cut short", false) };
            let (data, room) = (frame.into_data().unwrap_or_default(), kept_bytes - body.len());
            is_truncated |= data.len() > room;
            body.extend_from_slice(&data[..data.len().min(room)]);
        }
        let headers = response.headers();
        Answer {
            status: Some(response.status()),
            content_type: headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()).map(String::from),
            body: body.into(),
            is_truncated,
            is_refusal: headers.contains_key(QUEUED_HEADER),
        }
    }

    /// Returns how long to wait for a response to end.
    fn patience(&self, function: &Key) -> Duration {
        self.serving_revision(function).map_or(Duration::from_secs(3600), |revision| {
            let spec = &revision.spec.function_spec;
            let streaming = spec.streaming.and_then(|limits| limits.max_duration()).unwrap_or_default();
            revision.spec.limits.timeout() + streaming + spec.scale().start_timeout() + GRACE
        })
    }
}

fn request(status: &InvocationStatus, message: &Message) -> Result<Request<Body>, axum::http::Error> {
    let builder = Request::builder().method(&*message.method).uri(&message.uri);
    let builder = message.headers.iter().fold(builder, |builder, (name, value)| builder.header(name, value.as_bytes()));
    let mut request = builder.body(Body::from(message.body.clone()))?;
    let has_body = !message.body.is_empty() || [Method::POST, Method::PUT, Method::PATCH].contains(request.method());
    let (headers, id) = (request.headers_mut(), HeaderValue::try_from(status.id.to_string())?);
    if has_body {
        headers.try_insert(header::CONTENT_LENGTH, message.body.len().into())?;
    }
    headers.try_entry(REQUEST_ID_HEADER)?.or_try_insert(id.clone())?;
    headers.try_insert(INVOCATION_ID, id)?;
    headers.try_insert(ATTEMPT, status.attempts.into())?;
    headers.try_insert(DEPTH, u16::from(message.depth).into())?;
    if message.depth > 0 {
        headers.try_insert(CALL_DEPTH_HEADER, u16::from(message.depth).into())?;
    }
    Ok(request)
}
