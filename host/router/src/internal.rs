//! What other pods ask of a router. It is served apart from the routes, and needs the platform's token.

use std::sync::Arc;

use axum::{extract::State, routing::get};
use scission_api::{Access, ApiResult, Caller, Path, Routers, Watched, receiving_relayed};

use crate::Router;

impl Router {
    pub fn internal_routes(self: Arc<Self>, access: Arc<dyn Access>, others: axum::Router) -> axum::Router {
        let routes =
            axum::Router::new().route("/confirmations/{watched}/{version}", get(confirm)).with_state(self.clone());
        receiving_relayed(routes.merge(others), access, move |function, request| {
            let router = self.clone();
            async move { Ok(router.answer(request, None, Some(&function)).await) }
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
