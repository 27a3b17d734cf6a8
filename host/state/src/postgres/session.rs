//! One use of a connection, with a deadline. A connection that failed, or that was left in a transaction, is closed.

use std::{future::ready, task::Poll, time::Duration};

use deadpool_postgres::{Object, Pool, PoolError};
use futures::{future::Either, poll};
use scission_model::{Error, Result};
use tokio::{
    sync::OwnedSemaphorePermit,
    time::{Instant, timeout_at},
};
use tokio_postgres::{Row, RowStream, types::ToSql};

use super::schema;

/// Longer than any query on a healthy server, and short enough that callers don't pile up behind a frozen one.
pub const TIMEOUT: Duration = Duration::from_secs(5);

pub struct Statement {
    pub text: &'static str,
    pub parameters: Vec<Box<dyn ToSql + Send + Sync>>,
}

/// Makes a `Statement` of its text and its parameters.
macro_rules! sql {
    ($text:expr $(, $parameter:expr)* $(,)?) => {
        $crate::postgres::session::Statement { text: $text, parameters: vec![$(Box::new($parameter)),*] }
    };
}
pub(super) use sql;

pub struct Session {
    /// It is only missing while the session is dropped.
    client: Option<Object>,
    deadline: Instant,
    must_close: bool,
    _share: Option<OwnedSemaphorePermit>,
}

impl Session {
    pub async fn open(pool: &Pool, deadline: Instant, share: Option<OwnedSemaphorePermit>) -> Result<Self> {
        let client = before(deadline, pool.get()).await?.map_err(|error| match error {
            PoolError::Backend(error) => Error::wrap_unavailable(error),
            error => Error::wrap_unavailable(error),
        })?;
        let is_new = Object::metrics(&client).recycle_count == 0;
        let mut session = Self { client: Some(client), deadline, must_close: is_new, _share: share };
        if is_new {
            schema::prepare(&mut session).await.inspect_err(|_| session.must_close = true)?;
        }
        Ok(session)
    }

    /// Gives the next step of a long task its own deadline.
    pub fn extend(&mut self, timeout: Duration) {
        self.deadline = Instant::now() + timeout;
    }

    pub async fn query(&mut self, statement: Statement) -> Result<Vec<Row>> {
        Ok(self.send(vec![statement]).await?.pop().unwrap_or_default())
    }

    /// Begins a transaction with these statements, and returns the rows of each.
    pub async fn begin<const N: usize>(&mut self, statements: [Statement; N]) -> Result<[Vec<Row>; N]> {
        self.must_close = true;
        let mut results = self.send([sql!("BEGIN")].into_iter().chain(statements).collect()).await?.into_iter().skip(1);
        Ok(std::array::from_fn(|_| results.next().unwrap_or_default()))
    }

    /// Ends a transaction with these statements, and returns the rows of each.
    pub async fn commit(&mut self, mut statements: Vec<Statement>) -> Result<Vec<Vec<Row>>> {
        statements.push(sql!("COMMIT"));
        let mut results = self.send(statements).await?;
        self.must_close = false;
        results.pop();
        Ok(results)
    }

    /// Runs statements in order, in one round trip.
    pub async fn send(&mut self, statements: Vec<Statement>) -> Result<Vec<Vec<Row>>> {
        let outcome = before(self.deadline, pipeline(self.client()?, &statements)).await;
        self.note(outcome)
    }

    /// Runs statements that have no parameters, without preparing them.
    pub async fn script(&mut self, text: &str) -> Result<()> {
        let outcome = before(self.deadline, self.client()?.batch_execute(text)).await;
        self.note(outcome)
    }

    /// Returns a query's rows as they are read.
    pub async fn stream(&mut self, text: &str) -> Result<RowStream> {
        let outcome = before(self.deadline, self.client()?.query_raw(text, [0_i64; 0])).await;
        self.note(outcome)
    }

    fn client(&self) -> Result<&Object> {
        self.client.as_ref().ok_or_else(|| Error::internal("the connection has been closed"))
    }

    fn note<T>(&mut self, outcome: Result<Result<T, tokio_postgres::Error>>) -> Result<T> {
        outcome.and_then(|outcome| outcome.map_err(Error::wrap_unavailable)).inspect_err(|_| self.must_close = true)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if let Some(client) = self.client.take_if(|_| self.must_close) {
            drop(Object::take(client));
        }
    }
}

pub async fn before<T>(deadline: Instant, work: impl Future<Output = T>) -> Result<T> {
    let late = |_| Error::unavailable(format_args!("there was no answer within {} seconds", TIMEOUT.as_secs()));
    timeout_at(deadline, work).await.map_err(late)
}

async fn pipeline(client: &Object, statements: &[Statement]) -> Result<Vec<Vec<Row>>, tokio_postgres::Error> {
    let mut prepared = Vec::with_capacity(statements.len());
    for statement in statements {
        let parameters: Vec<&(dyn ToSql + Sync)> = statement.parameters.iter().map(|boxed| &**boxed as _).collect();
        prepared.push((client.prepare_cached(statement.text).await?, parameters));
    }
    // A query is sent when it is first polled. If one cannot be sent, then no COMMIT may follow it.
    let mut sent = Vec::with_capacity(statements.len());
    for (statement, parameters) in &prepared {
        let mut query = Box::pin(client.query(statement, parameters));
        sent.push(match poll!(&mut query) {
            Poll::Ready(rows) => Either::Left(ready(Ok(rows?))),
            Poll::Pending => Either::Right(query),
        });
    }
    let mut results = Vec::with_capacity(sent.len());
    for query in sent {
        results.push(query.await?);
    }
    Ok(results)
}
