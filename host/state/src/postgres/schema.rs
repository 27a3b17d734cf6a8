//! Prepares a new connection: its settings, and the schema `scission`, which is made if it is missing.

use scission_model::{Result, refuse_newer_format};

use super::{
    rows::{Columns, only},
    session::{Session, TIMEOUT, sql},
};

const FORMAT_VERSION: u64 = 1;
/// The advisory lock under which the schema is made. It spells "scission".
const CREATION_LOCK: i64 = i64::from_be_bytes(*b"scission");

/// Every query follows an index. Without the planner's settings, a plan that was made while a table was small would go
/// on reading all of it once it was large. An acknowledged write must be on disk, whatever the server's default.
const SETTINGS: &str = "
    SET search_path = scission;
    SET default_transaction_isolation = 'read committed';
    SET enable_seqscan = off;
    SET enable_bitmapscan = off;
    SET enable_sort = off;
    SET jit = off;
    SET plan_cache_mode = force_generic_plan;
    SELECT set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false);";

pub async fn prepare(session: &mut Session) -> Result<()> {
    // The server ends what the client has given up on, so that a frozen replica cannot keep a namespace locked.
    let timeout = TIMEOUT.as_millis();
    let timeouts = format!("SET statement_timeout = {timeout}; SET idle_in_transaction_session_timeout = {timeout};");
    session.script(&format!("{timeouts}{SETTINGS}")).await?;
    // These read the catalog's tables, since its caches may be older than the lock.
    let [_, schemas, tables] = session
        .begin([
            sql!("SELECT pg_advisory_xact_lock($1)", CREATION_LOCK),
            sql!("SELECT FROM pg_namespace WHERE nspname = 'scission'"),
            sql!("SELECT FROM pg_tables WHERE schemaname = 'scission' AND tablename = 'format'"),
        ])
        .await?;
    // An operator may have made the schema, for a user who has no right to.
    if schemas.is_empty() {
        session.script("CREATE SCHEMA scission").await?;
    }
    if tables.is_empty() {
        session.script(include_str!("schema.sql")).await?;
        session.query(sql!("INSERT INTO format (version) VALUES ($1)", FORMAT_VERSION as i64)).await?;
    }
    let format = session.commit(vec![sql!("SELECT version FROM format")]).await?.concat();
    refuse_newer_format("the state database", only(&format)?.number("version")?, FORMAT_VERSION)
}
