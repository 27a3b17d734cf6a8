//! Passes a function's request from one pod to another: router to worker, or controller to
//! router. The request stays as it is, with two headers added that the receiver removes.

use std::{sync::Arc, time::Duration};

use axum::{
    Json, Router,
    body::Body,
    extract::Request,
    http::{HeaderValue, Response, StatusCode},
    middleware::{self, Next},
    response::IntoResponse,
};
use scission_model::{Error, Fault, Key};

use crate::{
    Access, ApiError, Proxy, RelayError,
    headers::{FAULT_HEADER, TARGET_HEADER, TOKEN_HEADER},
};

/// This is shorter than our own servers keep an idle connection, so a request never races their close.
const IDLE_TIMEOUT: Duration = Duration::from_secs(90);
const MAX_FAULT_BYTES: usize = 64 * 1024;

#[derive(Clone)]
pub struct Relay(Proxy);

impl Default for Relay {
    fn default() -> Self {
        Self(Proxy::new(IDLE_TIMEOUT))
    }
}

impl Relay {
    pub async fn send(
        &self,
        authority: &str,
        token: &HeaderValue,
        target: &HeaderValue,
        mut request: Request,
    ) -> Result<Response<Body>, RelayError> {
        request.headers_mut().insert(TOKEN_HEADER, token.clone());
        request.headers_mut().insert(TARGET_HEADER, target.clone());
        let response = self.0.send(authority, request, ()).await?;
        if !response.headers().contains_key(FAULT_HEADER) {
            return Ok(response);
        }
        let body = axum::body::to_bytes(response.into_body(), MAX_FAULT_BYTES).await;
        let body = body.map_err(|error| RelayError::lost(authority, error))?;
        let unreadable = |_| RelayError::lost(authority, String::from_utf8_lossy(&body));
        Err(serde_json::from_slice(&body).map_or_else(unreadable, RelayError::Fault))
    }
}

/// Gives relayed requests to `answer`, and all others to the routes. `access` must accept only
/// the platform's own token.
pub fn receiving_relayed<F>(
    routes: Router,
    access: Arc<dyn Access>,
    answer: impl Fn(Key, Request) -> F + Clone + Send + Sync + 'static,
) -> Router
where
    F: Future<Output = Result<Response<Body>, Fault>> + Send + 'static,
{
    let receive = move |mut request: Request, next: Next| {
        let (access, answer) = (access.clone(), answer.clone());
        async move {
            let Some(target) = request.headers_mut().remove(TARGET_HEADER) else { return next.run(request).await };
            let token = request.headers_mut().remove(TOKEN_HEADER);
            let authenticated =
                access.authenticate(token.as_ref().and_then(|token| token.to_str().ok()).unwrap_or_default()).await;
            let mut refusal = match authenticated.and_then(|()| target.to_str().map_err(Error::wrap_invalid)?.parse()) {
                Err(error) => ApiError(error).into_response(),
                Ok(target) => match answer(target, request).await {
                    Err(fault) => (StatusCode::BAD_GATEWAY, Json(fault)).into_response(),
                    Ok(mut response) => {
                        response.headers_mut().remove(FAULT_HEADER);
                        return response;
                    }
                },
            };
            refusal.headers_mut().insert(FAULT_HEADER, HeaderValue::from_static("true"));
            refusal
        }
    };
    // The layer wraps the whole router, so that a function's path is never matched against these routes.
    Router::new().fallback_service(routes).layer(middleware::from_fn(receive))
}
