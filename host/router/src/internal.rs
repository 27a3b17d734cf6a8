//! What other pods ask of a router. It is served apart from the routes. All of it needs the platform's
//! token, but for functions' calls, which need their namespace's.

use std::sync::Arc;

use axum::{
    Json,
    extract::{Request, State},
    middleware::{self, Next},
    response::IntoResponse,
    routing::get,
};
use scission_api::{Access, ApiError, ApiResult, CALLER_HEADER, Caller, Path, Routers, Watched, receiving_relayed};
use scission_model::{Key, Name, Result, wire::Activity};

use crate::{Router, target::Origin};

impl Router {
    /// `namespace_of` checks a function's credential.
    pub fn internal_routes(
        self: Arc<Self>,
        access: Arc<dyn Access>,
        namespace_of: impl Fn(&str) -> Result<Name> + Clone + Send + Sync + 'static,
        others: axum::Router,
    ) -> axum::Router {
        let routes = axum::Router::new()
            .route("/confirmations/{watched}/{version}", get(confirm))
            .route("/activity/{namespace}/{name}", get(activity))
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
        // Inside the relay's layer, so that a relayed request's own headers are never taken for a call.
        let routes =
            axum::Router::new().fallback_service(routes.merge(others)).layer(middleware::from_fn(receive_call));
        receiving_relayed(routes, access, move |function, request| {
            let router = self.clone();
            async move { Ok(router.answer(request, Origin::Platform(&function)).await) }
        })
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
