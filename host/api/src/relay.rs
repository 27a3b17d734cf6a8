//! Passing a function's request from one pod to another: router to worker, or controller to
//! router. The request stays as it is, with two headers added that the receiver takes off.

use std::{sync::Arc, time::Duration};

use axum::{
    Json, Router,
    body::Body,
    extract::Request,
    http::{HeaderMap, HeaderName, HeaderValue, Response, StatusCode, Uri, header},
    middleware::{self, Next},
    response::IntoResponse,
};
use hyper_util::{
    client::legacy::{Client, connect::HttpConnector},
    rt::{TokioExecutor, TokioTimer},
};
use scission_model::{Error, Fault, FaultKind, Key};

use crate::{Access, ApiError};

/// For callers that cannot use `Authorization`: it is the function's, or a proxy removes it.
pub const TOKEN_HEADER: HeaderName = HeaderName::from_static("x-scission-token");
/// `NAMESPACE/NAME` of a revision or function.
const TARGET_HEADER: HeaderName = HeaderName::from_static("x-scission-target");
/// Marks an answer as the receiver's own, and not the function's.
const FAULT_HEADER: HeaderName = HeaderName::from_static("x-scission-fault");
const HOP_BY_HOP: [HeaderName; 5] =
    [header::CONNECTION, header::TRANSFER_ENCODING, header::TE, header::UPGRADE, header::EXPECT];
/// A pod that has gone does not refuse; it is silent.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_FAULT_BYTES: usize = 64 * 1024;

#[derive(Clone)]
pub struct Relay(Client<HttpConnector, Body>);

pub enum Undone {
    /// No byte of the request left this process.
    Undelivered(String),
    Fault(Fault),
}

fn strip_hop_by_hop(headers: &mut HeaderMap) {
    HOP_BY_HOP.iter().for_each(|name| drop(headers.remove(name)));
}

impl Default for Relay {
    fn default() -> Self {
        let mut connector = HttpConnector::new();
        connector.set_connect_timeout(Some(CONNECT_TIMEOUT));
        connector.set_nodelay(true);
        Self(Client::builder(TokioExecutor::new()).pool_timer(TokioTimer::new()).build(connector))
    }
}

impl Relay {
    pub async fn send(
        &self,
        authority: &str,
        token: &HeaderValue,
        target: &HeaderValue,
        mut request: Request,
    ) -> Result<Response<Body>, Undone> {
        let lost = |cause: &dyn std::fmt::Display| {
            Undone::Fault(Fault::new(
                FaultKind::FunctionFailed,
                format_args!("the pod at {authority} was lost during the request: {cause}"),
            ))
        };
        let path = request.uri().path_and_query().map_or("/", |path| path.as_str());
        *request.uri_mut() = Uri::try_from(format!("http://{authority}{path}"))
            .map_err(|error| Undone::Undelivered(error.to_string()))?;
        *request.version_mut() = Default::default();
        strip_hop_by_hop(request.headers_mut());
        request.headers_mut().insert(TOKEN_HEADER, token.clone());
        request.headers_mut().insert(TARGET_HEADER, target.clone());

        let mut response = match self.0.request(request).await {
            Ok(response) => response.map(Body::new),
            Err(error) if error.is_connect() => {
                return Err(Undone::Undelivered(format!("cannot connect to {authority}")));
            }
            Err(error) => return Err(lost(&error)),
        };
        if !response.headers().contains_key(FAULT_HEADER) {
            strip_hop_by_hop(response.headers_mut());
            return Ok(response);
        }
        let body = axum::body::to_bytes(response.into_body(), MAX_FAULT_BYTES).await.map_err(|error| lost(&error))?;
        Err(serde_json::from_slice(&body).map_or_else(|_| lost(&String::from_utf8_lossy(&body)), Undone::Fault))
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
            let mut own = match authenticated.and_then(|()| target.to_str().map_err(Error::invalid)?.parse()) {
                Err(error) => ApiError(error).into_response(),
                Ok(target) => match answer(target, request).await {
                    Err(fault) => (StatusCode::BAD_GATEWAY, Json(fault)).into_response(),
                    Ok(mut response) => {
                        response.headers_mut().remove(FAULT_HEADER);
                        return response;
                    }
                },
            };
            own.headers_mut().insert(FAULT_HEADER, HeaderValue::from_static("true"));
            own
        }
    };
    // Around the whole router, so that a function's path is never matched against these routes.
    Router::new().fallback_service(routes).layer(middleware::from_fn(receive))
}
