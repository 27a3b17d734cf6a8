//! The headers, faults and log lines of a call to a function.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const REQUEST_ID_HEADER: &str = "x-fission-request-id";
pub const TRACE_HEADER: &str = "traceparent";
pub const TRACE_STATE_HEADER: &str = "tracestate";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum FaultKind {
    BadRequest,
    NoRoute,
    MethodNotAllowed,
    BodyTooLarge,
    /// The function is at its concurrency limit, or the worker has no capacity left.
    Busy,
    /// The function has no revision that loads.
    NotReady,
    /// The guest trapped, exceeded a limit, or gave no response.
    FunctionFailed,
    Timeout,
    /// The request needs a feature that this kind of function does not support.
    Unsupported,
    /// Functions have called each other too deeply.
    TooDeep,
    /// A call or a message cannot be stored now.
    StoreUnavailable,
    /// The namespace's queues are full.
    QueueFull,
    /// The route needs a key or a token, and the caller gave none that is valid.
    Unauthorized,
    /// The caller's token lacks a scope, or the route does not allow a preflight's origin or method.
    Forbidden,
    RateLimited,
    /// The route's keys, or its issuer's, cannot be read now.
    AuthUnavailable,
}

/// The reason why the platform answers a request with an error, in place of the function's response.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    pub kind: FaultKind,
    /// The explanation for the log. It may include the function's output, so callers never see it.
    pub cause: String,
}

impl Fault {
    pub fn new(kind: FaultKind, cause: impl std::fmt::Display) -> Self {
        Self { kind, cause: cause.to_string() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LogStream {
    Stdout,
    Stderr,
    /// A line that the platform wrote, such as the cause of a fault.
    Platform,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LogLine {
    #[schemars(with = "String")]
    pub time: Timestamp,
    pub stream: LogStream,
    /// The id of the request that printed the line. It is empty during a load check, and `-` when unknown.
    pub request_id: String,
    pub text: String,
}
