//! JSON-RPC 2.0, as MCP restricts it, and the HTTP status that goes with each reply.

use std::{collections::HashMap, fmt::Display};

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde_json::{Value, json, value::RawValue};

#[derive(Debug, Clone, Copy)]
pub(super) enum Code {
    ParseError = -32700,
    InvalidRequest = -32600,
    MethodNotFound = -32601,
    InvalidParams = -32602,
    InternalError = -32603,
    HeaderMismatch = -32020,
    UnsupportedVersion = -32022,
}

#[derive(Debug)]
pub(super) struct RpcError {
    pub status: StatusCode,
    pub code: Code,
    pub message: String,
    pub data: Option<Value>,
}

impl RpcError {
    /// The error of a well-formed request. Clients expect it with status 200.
    pub fn failed(code: Code, message: impl Display) -> Self {
        Self { status: StatusCode::OK, code, message: message.to_string(), data: None }
    }

    pub fn malformed(code: Code, message: impl Display) -> Self {
        Self::failed(code, message).with_status(StatusCode::BAD_REQUEST)
    }

    pub fn unreadable(cause: serde_json::Error) -> Self {
        Self::malformed(Code::ParseError, format_args!("the body is not JSON: {cause}"))
    }

    pub fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }
}

pub(super) struct Reply {
    pub status: StatusCode,
    pub message: Value,
}

impl Reply {
    pub fn new(id: &Value, outcome: Result<Value, RpcError>) -> Self {
        let mut message = json!({ "jsonrpc": "2.0", "id": id });
        match outcome {
            Ok(result) => {
                message["result"] = result;
                Self { status: StatusCode::OK, message }
            }
            Err(error) => {
                message["error"] = json!({ "code": error.code as i32, "message": error.message });
                if let Some(data) = error.data {
                    message["error"]["data"] = data;
                }
                Self { status: error.status, message }
            }
        }
    }
}

/// An error that comes before the request's id is known.
impl From<RpcError> for Reply {
    fn from(error: RpcError) -> Self {
        Self::new(&Value::Null, Err(error))
    }
}

impl IntoResponse for Reply {
    fn into_response(self) -> Response {
        (self.status, Json(self.message)).into_response()
    }
}

pub(super) struct RpcRequest<'a> {
    pub id: Value,
    pub method: String,
    /// An object, or null if the request has none.
    pub params: Value,
    raw: &'a RawValue,
}

impl<'a> RpcRequest<'a> {
    /// Returns `None` for a notification or a response, which get no reply.
    pub fn parse(raw: &'a RawValue) -> Result<Option<Self>, Box<Reply>> {
        let parsed = serde_json::from_str::<Value>(raw.get());
        let mut message = parsed.map_err(|cause| Reply::from(RpcError::unreadable(cause)))?;
        let id = message.get("id").filter(|id| id.is_string() || id.is_i64() || id.is_u64()).cloned();
        let has = |field| message.get(field).is_some();
        let problem = match (message["method"].as_str().map(String::from), id.clone()) {
            _ if message["jsonrpc"] != "2.0" => r#"a message must be an object with "jsonrpc": "2.0""#,
            (None, _) if !has("method") && (has("result") || has("error")) => return Ok(None),
            (None, _) => "a request needs a `method`, which is a string",
            _ if !message["params"].is_object() && !message["params"].is_null() => "`params` must be an object",
            (_, None) if has("id") => "`id` must be a string or an integer",
            (_, None) => return Ok(None),
            (Some(method), Some(id)) => return Ok(Some(Self { id, method, params: message["params"].take(), raw })),
        };
        Err(Reply::new(&id.unwrap_or_default(), Err(RpcError::malformed(Code::InvalidRequest, problem))).into())
    }

    /// Returns a parameter as the client wrote it, so that its numbers keep every digit.
    pub fn raw_param(&self, name: &str) -> Option<&'a str> {
        let field = |object: &'a RawValue, name: &str| {
            serde_json::from_str::<HashMap<String, &RawValue>>(object.get()).ok()?.remove(name)
        };
        Some(field(field(self.raw, "params")?, name)?.get())
    }
}
