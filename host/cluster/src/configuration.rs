//! Giving workers the secrets and config maps that their namespace's functions have declared, and no others.

use axum::{Json, Router, routing::post};
use http::HeaderMap;
use scission_api::{ApiResult, CALLER_HEADER, JsonBody};
use scission_model::{Declared, Error};
use scission_store::Store;

use crate::{Cluster, Role};

pub fn configuration_routes(cluster: Cluster, store: Store) -> Router {
    let read = async move |headers: HeaderMap, body: JsonBody| -> ApiResult<_> {
        let proof = headers.get(CALLER_HEADER).and_then(|proof| proof.to_str().ok()).unwrap_or_default();
        let (namespace, declared): (_, Declared) = (cluster.namespace_of(proof, &[Role::Worker])?, body.parse()?);
        let is_declared =
            |term: &String| store.functions.find_first(term).is_some() || store.revisions.find_first(term).is_some();
        if !declared.terms(&namespace).iter().all(is_declared) {
            return Err(Error::unavailable("no known function declares these secrets and config maps").into());
        }
        Ok(Json(store.configuration(&namespace, &declared).await?))
    };
    Router::new().route("/configuration", post(read))
}
