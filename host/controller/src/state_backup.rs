//! The endpoint from which `scission backup` reads keys, queues and topics. Only a single process has it.

use std::sync::Arc;

use axum::{Router, extract::State, http::Method, response::Response};
use futures::{StreamExt, stream};
use scission_api::{ApiResult, BACKUP_PATH, Caller, Endpoints, Operation, Verb, json_lines_response};
use scission_state::{Engine, Record};
use serde::Serialize;

#[derive(Serialize)]
#[serde(untagged)]
enum Line {
    Record(Box<Record>),
    /// A backup that lacks this was cut short.
    End(&'static str),
}

pub fn state_backup_routes(engine: Arc<dyn Engine>) -> Router {
    endpoints().router.with_state(engine)
}

pub(crate) fn endpoints() -> Endpoints<Arc<dyn Engine>> {
    let summary = r#"Read every key, queued call and topic, as records on lines of their own, and then "end""#;
    Endpoints::default()
        .with(Operation::new(Method::GET, format!("{BACKUP_PATH}/state"), summary).gives_lines(), export)
}

async fn export(caller: Caller, State(engine): State<Arc<dyn Engine>>) -> ApiResult<Response> {
    caller.may(Verb::Get, "backups", None).await?;
    let mut records = engine.export();
    // A store that is away is reported as an error, before the response begins.
    let header = records.next().await.transpose()?;
    let lines =
        stream::iter(header).map(Ok).chain(records).map(|record| record.map(|record| Line::Record(record.into())));
    let lines = lines.chain(stream::iter([Ok(Line::End("end"))])).scan((), |(), line| {
        std::future::ready(line.inspect_err(|error| tracing::error!("a backup was cut short: {error:#}")).ok())
    });
    Ok(json_lines_response(lines))
}
