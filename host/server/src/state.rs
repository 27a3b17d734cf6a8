//! Opens the store of keys, queues and topics, with the engine that the operator chose.

use std::{path::Path, sync::Arc};

use anyhow::{Context, Result, bail};
use scission_model::ErrorKind;
use scission_state::{Embedded, Engine, Limits, Postgres};
use scission_store::Reserve;

/// Uses PostgreSQL if there is a `database`, and otherwise the file. An engine that is only away for now is no error,
/// because functions that do not need it must go on serving.
pub async fn open_state(database: Option<&str>, file: &Path, limits: Limits) -> Result<Arc<dyn Engine>> {
    let Some(url) = database else { return Ok(Arc::new(open_file(file, limits)?)) };
    let postgres = Postgres::new(url, limits)?;
    match postgres.check().await {
        Err(error) if error.is_transient() => tracing::warn!("state and queues are unavailable for now: {error:#}"),
        checked => checked.context("cannot use the state database")?,
    }
    Ok(Arc::new(postgres))
}

fn open_file(file: &Path, limits: Limits) -> Result<Embedded> {
    let (reserve, path) = (Reserve::beside(file), file.display());
    let advice = "replace it with a good copy, or restore a backup";
    // Starting afresh would hide the loss.
    if reserve.path().exists() && !file.exists() {
        let trace = reserve.path().display();
        bail!("{path} is missing, though it has been used; {advice}; to start with no keys or queues, delete {trace}");
    }
    Embedded::open(file, limits).map_err(|error| match error.kind {
        ErrorKind::Corrupt => anyhow::Error::new(error).context(format!("{path} is damaged; {advice}")),
        _ => error.into(),
    })
}
