//! The pool of connections, of which no namespace can take more than a share.

use std::{collections::HashMap, sync::Arc};

use deadpool_postgres::{Manager, Pool};
use parking_lot::Mutex;
use scission_api::Throttle;
use scission_model::{Error, Name, Result};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::Instant,
};
use tokio_postgres::Row;

use super::{
    address::Address,
    housekeeping::Alarm,
    session::{Session, Statement, TIMEOUT, before},
};
use crate::rules::Limits;

/// With its listener, each of five replicas fits in PostgreSQL's default limit of 100 connections.
const CONNECTIONS: usize = 16;
/// A namespace also has one connection for groups of writes to its keys, and one for those to its queues.
const NAMESPACE_CONNECTIONS: usize = 4;

pub struct Database {
    pub limits: Limits,
    pub alarm: Alarm,
    pool: Pool,
    shares: Mutex<HashMap<Name, Arc<Semaphore>>>,
    warnings: Throttle,
}

impl Database {
    pub fn new(Address { config, tls }: Address, limits: Limits) -> Result<Self> {
        let pool = Pool::builder(Manager::new(config, tls)).max_size(CONNECTIONS).build();
        let pool = pool.map_err(Error::wrap_internal)?;
        Ok(Self { limits, alarm: Alarm::new(), pool, shares: Mutex::default(), warnings: Throttle::default() })
    }

    pub async fn check(&self) -> Result<()> {
        Session::open(&self.pool, Instant::now() + TIMEOUT, None).await?.script("SELECT").await
    }

    /// Opens a session that counts against no namespace's share.
    pub async fn session(&self) -> Result<Session> {
        self.open(Instant::now() + TIMEOUT, None).await
    }

    pub async fn session_for(&self, namespace: &Name) -> Result<Session> {
        let deadline = Instant::now() + TIMEOUT;
        let share = before(deadline, self.share_of(namespace).acquire_owned()).await?;
        self.open(deadline, Some(share.map_err(Error::wrap_internal)?)).await
    }

    pub async fn query(&self, namespace: &Name, statement: Statement) -> Result<Vec<Row>> {
        self.session_for(namespace).await?.query(statement).await
    }

    /// Replaces a fault of the database, whose cause may name an address or a user, with one that tenants may see.
    pub fn conceal(&self, error: Error) -> Error {
        if !error.is_transient() {
            return error;
        }
        self.warn(&error);
        Error::unavailable("the state database is unavailable; try again soon; the server's log has the cause")
    }

    pub fn warn(&self, error: &Error) {
        if self.warnings.allows() {
            tracing::warn!("The state database is unavailable: {error:#}");
        }
    }

    async fn open(&self, deadline: Instant, share: Option<OwnedSemaphorePermit>) -> Result<Session> {
        // Not even a newer format is the caller's mistake.
        Session::open(&self.pool, deadline, share).await.map_err(Error::wrap_unavailable)
    }

    fn share_of(&self, namespace: &Name) -> Arc<Semaphore> {
        let mut shares = self.shares.lock();
        if !shares.contains_key(namespace) {
            shares.retain(|_, share| Arc::strong_count(share) > 1);
        }
        shares.entry(namespace.clone()).or_insert_with(|| Arc::new(Semaphore::new(NAMESPACE_CONNECTIONS))).clone()
    }
}
