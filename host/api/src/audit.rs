//! Records who changed what, or tried to. Bodies are never recorded, so secrets stay out of the log.

use std::sync::Arc;

use axum::{
    Router,
    extract::{FromRequestParts, Request},
    http::{StatusCode, header},
    middleware::{self, Next},
    response::IntoResponse,
};
use jiff::Timestamp;
use serde::Serialize;

use crate::Caller;

pub const BACKUP_PATH: &str = "/v2/backup";

#[derive(Serialize)]
pub struct AuditEntry {
    pub time: Timestamp,
    pub who: String,
    pub method: String,
    /// The request's path or, for a create, the path of the new object.
    pub path: String,
    pub status: u16,
}

pub type AuditLog = Arc<dyn Fn(&AuditEntry) + Send + Sync>;

/// Whether a path calls functions, directly or over MCP. A call changes no resource, whatever its method.
fn is_call(path: &str) -> bool {
    matches!(
        Vec::from_iter(path.split('/').skip(1))[..],
        ["v2", "namespaces", _, "functions", _, "invoke", ..] | ["v2", "namespaces", _, "mcp"] | ["mcp"]
    )
}

/// Records every change and every backup. The layer that provides `Access` must wrap the returned router.
pub fn audited(routes: Router, log: AuditLog) -> Router {
    let audit = move |request: Request, next: Next| {
        let log = log.clone();
        async move {
            let (mut head, body) = request.into_parts();
            let path = head.uri.path();
            let is_change = !head.method.is_safe() && !is_call(path) || path.starts_with(BACKUP_PATH);
            let caller = if is_change { Caller::from_request_parts(&mut head, &()).await.ok() } else { None };
            let (method, mut path, request) =
                (head.method.to_string(), head.uri.to_string(), Request::from_parts(head, body));
            let Some(caller) = caller else { return next.run(request).await };
            // The change runs on its own task, so it is finished and recorded even if the caller disconnects.
            let change = tokio::spawn(async move {
                let (who, response) = (caller.identity().await.name, next.run(request).await);
                if let Some(created) =
                    response.headers().get(header::LOCATION).and_then(|location| location.to_str().ok())
                {
                    path = created.into();
                }
                scission_model::text::truncate(&mut path, 500);
                log(&AuditEntry { time: Timestamp::now(), who, method, path, status: response.status().as_u16() });
                response
            });
            change.await.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
        }
    };
    routes.layer(middleware::from_fn(audit))
}
