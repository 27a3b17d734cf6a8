//! Recording who changed what, or tried to. No body is recorded, so no secret is.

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
/// `/v2/namespaces/NAMESPACE/functions/NAME/VERB`
const VERB_SEGMENT: usize = 6;

#[derive(Serialize)]
pub struct AuditEntry {
    pub time: Timestamp,
    pub who: String,
    pub method: String,
    /// For a create, that of the new object.
    pub path: String,
    pub status: u16,
}

pub type AuditLog = Arc<dyn Fn(&AuditEntry) + Send + Sync>;

/// The layer that gives the `Access` must be outside this.
pub fn audited(routes: Router, log: AuditLog) -> Router {
    let audit = move |request: Request, next: Next| {
        let log = log.clone();
        async move {
            let (mut head, body) = request.into_parts();
            let path = head.uri.path();
            let is_change =
                !head.method.is_safe() && path.split('/').nth(VERB_SEGMENT) != Some("invoke") || path == BACKUP_PATH;
            let caller = if is_change { Caller::from_request_parts(&mut head, &()).await.ok() } else { None };
            let (method, mut path, request) =
                (head.method.to_string(), head.uri.to_string(), Request::from_parts(head, body));
            let Some(caller) = caller else { return next.run(request).await };
            // On a task of its own, so that a caller who hangs up leaves neither half a change nor one unrecorded.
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
