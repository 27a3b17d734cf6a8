//! Answers one message of MCP.

use axum::http::{HeaderMap, StatusCode};
use scission_api::{Caller, Verb};
use scission_model::{ErrorKind, Name};
use serde_json::{Value, json, value::RawValue};

use super::{
    call::{Call, trace_context},
    jsonrpc::{Code, Reply, RpcError, RpcRequest},
    slots::CallSlots,
    tools,
    version::{STATELESS_VERSIONS, Version},
};
use crate::state::Controller;

/// What the messages of one HTTP request share. The caller is known to have the right to list the tools.
pub(super) struct Exchange<'a> {
    pub controller: &'a Controller,
    pub slots: &'a CallSlots,
    pub caller: &'a Caller,
    pub namespace: &'a Name,
    pub headers: &'a HeaderMap,
}

impl Exchange<'_> {
    /// Returns `None` if the message needs no reply.
    pub async fn answer(&self, message: &RawValue) -> Option<Reply> {
        match RpcRequest::parse(message) {
            Ok(Some(mut request)) => {
                let outcome = self.result(&mut request).await;
                Some(Reply::new(&request.id, outcome))
            }
            Ok(None) => Version::in_header(self.headers).err().map(Reply::from),
            Err(refusal) => Some(*refusal),
        }
    }

    async fn result(&self, request: &mut RpcRequest<'_>) -> Result<Value, RpcError> {
        let version = Version::of(request, self.headers)?;
        let server = json!({ "name": "scission", "version": env!("CARGO_PKG_VERSION") });
        let capabilities = json!({ "tools": {} });
        let mut result = match (&*request.method, version.is_stateless()) {
            ("initialize", false) => {
                json!({ "protocolVersion": version.0, "capabilities": capabilities, "serverInfo": server })
            }
            ("ping", false) => json!({}),
            ("server/discover", true) => {
                json!({ "supportedVersions": STATELESS_VERSIONS, "capabilities": capabilities })
            }
            ("tools/list", _) => tools::page(&self.controller.store, self.namespace, &request.params["cursor"])?,
            ("tools/call", _) => self.call(request, version).await?,
            (other, is_stateless) => {
                let message = format!("this server has only tools, and no method {other:?} in version {}", version.0);
                // In the older versions, a 404 would say that a session has ended.
                let status = if is_stateless { StatusCode::NOT_FOUND } else { StatusCode::OK };
                return Err(RpcError::failed(Code::MethodNotFound, message).with_status(status));
            }
        };
        if version.is_stateless() {
            result["resultType"] = "complete".into();
            result["_meta"] = json!({ "io.modelcontextprotocol/serverInfo": server });
            if request.method != "tools/call" {
                // Nothing tells a client that the tools have changed, so it must ask again.
                (result["ttlMs"], result["cacheScope"]) = (0.into(), "private".into());
            }
        }
        Ok(result)
    }

    async fn call(&self, request: &mut RpcRequest<'_>, version: Version) -> Result<Value, RpcError> {
        let allowed = self.caller.may(Verb::Create, "functions/invoke", Some(self.namespace)).await;
        allowed.map_err(|error| match error.kind {
            ErrorKind::Forbidden | ErrorKind::Unauthorized => {
                RpcError::failed(Code::InvalidRequest, error).with_status(StatusCode::FORBIDDEN)
            }
            _ => RpcError::failed(Code::InternalError, error),
        })?;
        let invalid = |message| RpcError::failed(Code::InvalidParams, message);
        let name = request.params["name"].as_str().ok_or_else(|| invalid("tools/call needs the tool's `name`"))?;
        let arguments = match request.params["arguments"] {
            Value::Null => Some("{}"),
            Value::Object(_) => request.raw_param("arguments"),
            _ => None,
        };
        let call = Call {
            arguments: arguments.ok_or_else(|| invalid("`arguments` must be an object"))?,
            tool: tools::find(&self.controller.store, self.namespace, name)?,
            trace: trace_context(&request.params["_meta"], self.headers),
            version,
        };
        // Parsed JSON can take over 20 times the room of its text, and many calls may be waiting or running.
        request.params = Value::Null;
        Ok(call.run(&*self.controller.routers, self.slots).await)
    }
}
