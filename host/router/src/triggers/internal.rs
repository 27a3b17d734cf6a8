//! What other services and functions ask of a router. In one process these are direct calls. On Kubernetes they are
//! an HTTP API, served apart from users' routes. A function's call needs the token of its namespace, and every other
//! request needs the platform's token.

use std::sync::Arc;

use async_trait::async_trait;
use axum::{
    Json,
    body::Body,
    extract::{Request, State},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::get,
};
use scission_api::{
    Access, ApiError, ApiResult, CALLER_HEADER, Caller, Path, QUEUED_HEADER, Routers, Watched, receiving_relayed,
};
use scission_model::{
    Key, Name, Result,
    wire::{Activity, RouteCounts},
};

use crate::{request::Origin, router::Router};

impl Router {
    /// Answers a request that a function in `namespace` has sent to an internal host.
    pub async fn call_within(&self, namespace: &Name, request: Request<Body>) -> Response<Body> {
        self.answer(request, Origin::Function(namespace)).await
    }

    /// Returns the internal API, merged with `others`. `namespace_of` checks a function's credential, and returns
    /// the namespace that the credential belongs to.
    pub fn internal_routes(
        self: Arc<Self>,
        access: Arc<dyn Access>,
        namespace_of: impl Fn(&str) -> Result<Name> + Clone + Send + Sync + 'static,
        others: axum::Router,
    ) -> axum::Router {
        let routes = axum::Router::new()
            .route("/confirmations/{watched}/{version}", get(confirm))
            .route("/activity/{namespace}/{name}", get(activity))
            .route("/route-counts/{namespace}/{name}", get(route_counts))
            .with_state(self.clone());
        let router = self.clone();
        let receive_call = move |mut request: Request, next: Next| {
            let caller = request.headers_mut().remove(CALLER_HEADER);
            let (router, namespace) =
                (router.clone(), caller.map(|proof| namespace_of(proof.to_str().unwrap_or_default())));
            async move {
                match namespace {
                    None => next.run(request).await,
                    Some(Ok(namespace)) => router.call_within(&namespace, request).await,
                    Some(Err(error)) => ApiError(error).into_response(),
                }
            }
        };
        // This layer sits inside the relay's layer, so that the headers of a relayed request are never mistaken for a
        // function's credential.
        let routes =
            axum::Router::new().fallback_service(routes.merge(others)).layer(middleware::from_fn(receive_call));
        receiving_relayed(routes, access, move |function, mut request| {
            let (router, is_queued) = (self.clone(), request.headers_mut().remove(QUEUED_HEADER).is_some());
            async move {
                let origin = if is_queued { Origin::Queued(&function) } else { Origin::Platform(&function) };
                Ok(router.answer(request, origin).await)
            }
        })
    }
}

#[async_trait]
impl Routers for Router {
    async fn confirm(&self, watched: Watched, version: u64) -> Result<()> {
        match watched {
            Watched::Functions => self.functions.reached(version).await,
            Watched::Routes => self.routes.reached(version).await,
        }
        Ok(())
    }

    async fn invoke(&self, function: &Key, request: Request<Body>) -> Result<Response<Body>> {
        Ok(self.answer(request, Origin::Platform(function)).await)
    }

    async fn deliver(&self, function: &Key, request: Request<Body>) -> Result<Response<Body>> {
        Ok(self.answer(request, Origin::Queued(function)).await)
    }

    async fn activity(&self, function: &Key) -> Result<Activity> {
        Ok(self.routing.functions.load().get(function).map(|serving| serving.recorder.read()).unwrap_or_default())
    }

    async fn route_counts(&self, route: &Key) -> Result<Vec<RouteCounts>> {
        Ok(self
            .routing
            .routes
            .load()
            .get(route)
            .and_then(|entry| Some(entry.tally.as_ref()?.read()))
            .into_iter()
            .collect())
    }
}

async fn confirm(
    _: Caller,
    State(router): State<Arc<Router>>,
    Path((watched, version)): Path<(Watched, u64)>,
) -> ApiResult<()> {
    Ok(router.confirm(watched, version).await?)
}

async fn activity(
    _: Caller,
    State(router): State<Arc<Router>>,
    Path(function): Path<Key>,
) -> ApiResult<Json<Activity>> {
    Ok(Json(router.activity(&function).await?))
}

async fn route_counts(
    _: Caller,
    State(router): State<Arc<Router>>,
    Path(route): Path<Key>,
) -> ApiResult<Json<Vec<RouteCounts>>> {
    Ok(Json(router.route_counts(&route).await?))
}
