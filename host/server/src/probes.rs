//! The health probes and the metrics that every server process serves.

use std::sync::Arc;

use axum::{Router, http::header, routing::get};
use prometheus_client::registry::Registry;
use scission_api::ApiResult;
use scission_model::Error;

/// A process serves these routes only after it has loaded all that it needs, so both probes always pass.
/// The metrics are totals, and reveal nothing about any one namespace.
pub fn operational_routes(metrics: Registry) -> Router {
    let metrics = Arc::new(metrics);
    let render = async move || -> ApiResult<_> {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &metrics).map_err(Error::wrap_internal)?;
        Ok(([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text))
    };
    Router::new().route("/healthz", get("ok\n")).route("/readyz", get("ok\n")).route("/metrics", get(render))
}
