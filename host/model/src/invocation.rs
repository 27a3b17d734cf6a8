//! What calling a function can leave behind: a fault, and lines in its log.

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
    /// The function is at its concurrency limit, or the worker is out of room.
    Busy,
    /// The function has no revision that loads.
    NotReady,
    /// The guest trapped, passed a limit, or gave no response.
    FunctionFailed,
    Timeout,
    /// The request asks for what this kind of function cannot do.
    Unsupported,
    /// Functions have called each other too deeply.
    TooDeep,
}

/// Why the platform, and not the function, answers a request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    pub kind: FaultKind,
    /// For the log. It may hold the function's own words, so callers never see it.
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
    /// The platform's own account of a fault.
    Platform,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LogLine {
    #[schemars(with = "String")]
    pub time: Timestamp,
    pub stream: LogStream,
    /// Empty for what is printed during a load check, and `-` where it is not known.
    pub request_id: String,
    pub text: String,
}
