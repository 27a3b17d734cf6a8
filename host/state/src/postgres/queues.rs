//! Reads queues and topics, leases messages, and goes through dead letters.

use std::time::Duration;

use jiff::Timestamp;
use scission_model::{
    Key, Name, Result, Topic,
    wire::queues::{Invocation, InvocationId, InvocationStatus, QueueName, Selection, TopicMessage},
};
use tokio_postgres::Row;

use super::{
    database::Database,
    ledger::Ledger,
    rows::{self, CHUNK_ROWS, Columns, chunk, id_bytes, milliseconds, only},
    session::{Statement, sql},
};
use crate::{
    engine::{Leased, Queue},
    rules,
};

pub async fn history(database: &Database, namespace: &Name, topic: &Topic, limit: u32) -> Result<Vec<TopicMessage>> {
    let statement = sql!(
        "SELECT published, message FROM history WHERE namespace = $1 AND topic = $2 ORDER BY id DESC LIMIT $3",
        namespace.to_string(),
        topic.to_string(),
        i64::from(limit),
    );
    database.query(namespace, statement).await?.iter().rev().map(Row::topic_message).collect()
}

pub async fn invocation(database: &Database, namespace: &Name, id: InvocationId) -> Result<Option<Invocation>> {
    let text = "SELECT status, message FROM invocations WHERE namespace = $1 AND id = $2";
    let rows = database.query(namespace, sql!(text, namespace.to_string(), id_bytes(id))).await?;
    rows.first().map(Row::invocation).transpose()
}

pub async fn subscribers(database: &Database) -> Result<Vec<Key>> {
    let statement = sql!("SELECT namespace, mqtrigger FROM subscriptions ORDER BY namespace, mqtrigger");
    database.session().await?.query(statement).await?.iter().map(|row| row.key("mqtrigger")).collect()
}

pub async fn waiting(database: &Database) -> Result<Vec<(Queue, Timestamp)>> {
    // This steps from the head of each queue to the next, so a backlog costs nothing. A space sorts before any
    // character of a name; with `>` instead, the index would be read through the whole of each queue.
    let statement = sql!(
        "WITH RECURSIVE heads AS (
             (SELECT namespace, queue, at FROM invocations WHERE phase = 'waiting' ORDER BY namespace, queue, at LIMIT 1)
             UNION ALL
             SELECT next.* FROM heads, LATERAL (
                 SELECT namespace, queue, at FROM invocations
                 WHERE phase = 'waiting' AND (namespace, queue) >= (heads.namespace, heads.queue || ' ')
                 ORDER BY namespace, queue, at LIMIT 1
             ) AS next
         )
         SELECT * FROM heads"
    );
    let head = |row: &Row| {
        let queue = Queue { namespace: row.parsed("namespace")?, name: row.parsed("queue")? };
        Ok((queue, row.time("at")?.unwrap_or_default()))
    };
    database.session().await?.query(statement).await?.iter().map(head).collect()
}

pub async fn lease(database: &Database, queue: &Queue, count: u32, term: Duration) -> Result<Leased> {
    let mut session = database.session_for(&queue.namespace).await?;
    let select = sql!(
        "SELECT status, bytes FROM invocations WHERE namespace = $1 AND queue = $2 AND phase = 'waiting' AND at <= $3
         ORDER BY at, id LIMIT $4 FOR UPDATE SKIP LOCKED",
        queue.namespace.to_string(),
        queue.name.to_string(),
        rules::now().as_millisecond(),
        i64::from(count),
    );
    let [due] = session.begin([select]).await?;
    let (mut statuses, mut statements) = (Vec::new(), Vec::new());
    // Many large messages could not be read before the deadline. `next` tells the caller to come back for the rest.
    for row in chunk(&due)? {
        let mut status = row.status()?;
        rules::begin_attempt(&mut status, term);
        statements.push(rows::begin_attempt(&queue.namespace, &status)?);
        statuses.push(status);
    }
    statements.push(sql!(
        "SELECT at FROM invocations WHERE namespace = $1 AND queue = $2 AND phase = 'waiting' ORDER BY at LIMIT 1",
        queue.namespace.to_string(),
        queue.name.to_string(),
    ));
    let mut results = session.commit(statements).await?;
    let next = results.pop().unwrap_or_default().first().map(|row| row.time("at")).transpose()?.flatten();
    let messages = statuses.into_iter().zip(results).map(|(status, rows)| Ok((status, only(&rows)?.message()?)));
    let messages = messages.collect::<Result<_>>()?;
    Ok(Leased { messages, next })
}

pub async fn dead_letters(
    database: &Database,
    namespace: &Name,
    queue: Option<QueueName>,
    after: Option<InvocationId>,
    limit: u32,
) -> Result<Vec<InvocationStatus>> {
    let statement = select_dead(namespace, &Selection { queue, id: None }, after, limit.into());
    database.query(namespace, statement).await?.iter().map(Row::status).collect()
}

pub async fn redrive(database: &Database, namespace: &Name, selection: &Selection) -> Result<u64> {
    change_dead(database, namespace, selection, |ledger, rows| {
        rows.iter().try_for_each(|row| {
            let mut status = row.status()?;
            rules::redrive(&mut status);
            ledger.update(&status, row.number("bytes")?)
        })
    })
    .await
}

pub async fn purge(database: &Database, namespace: &Name, selection: &Selection) -> Result<u64> {
    change_dead(database, namespace, selection, |ledger, rows| ledger.delete(rows)).await
}

/// Deletes some of the outcomes, dead letters and history that had expired by then. Returns whether there were any.
pub async fn expire(database: &Database, namespace: &Name, now: Timestamp) -> Result<bool> {
    let older = |text, kept| sql!(text, namespace.to_string(), now.as_millisecond() - milliseconds(kept), CHUNK_ROWS);
    let statements = [
        Ledger::lock(namespace),
        older(
            "SELECT id, bytes FROM invocations WHERE namespace = $1 AND phase = 'outcome' AND at <= $2
             ORDER BY at LIMIT $3",
            database.limits.keep_outcomes,
        ),
        older(
            "SELECT id, bytes FROM invocations WHERE namespace = $1 AND phase = 'dead' AND at <= $2
             ORDER BY at LIMIT $3",
            database.limits.keep_dead_letters,
        ),
        older(
            "SELECT topic, id, bytes FROM history WHERE namespace = $1 AND published > 0 AND published <= $2
             ORDER BY published LIMIT $3",
            database.limits.keep_history,
        ),
    ];
    let mut session = database.session_for(namespace).await?;
    let [usage, outcomes, dead, history] = session.begin(statements).await?;
    let mut ledger = Ledger::new(database, namespace, &usage)?;
    ledger.delete(&outcomes)?;
    ledger.delete(chunk(&dead)?)?;
    for row in chunk(&history)? {
        ledger.delete_history(&row.parsed("topic")?, row.id()?, row.number("bytes")?);
    }
    ledger.commit(&mut session).await?;
    Ok(outcomes.len() + dead.len() + history.len() > 0)
}

/// Goes through the selection in the order of its ids, so that a message that dies again is not met twice.
async fn change_dead(
    database: &Database,
    namespace: &Name,
    selection: &Selection,
    change: fn(&mut Ledger<'_>, &[Row]) -> Result<()>,
) -> Result<u64> {
    let (mut after, mut count) = (None, 0);
    loop {
        let mut session = database.session_for(namespace).await?;
        let select = select_dead(namespace, selection, after, CHUNK_ROWS);
        let [usage, selected] = session.begin([Ledger::lock(namespace), select]).await?;
        let (mut ledger, rows) = (Ledger::new(database, namespace, &usage)?, chunk(&selected)?);
        change(&mut ledger, rows)?;
        ledger.commit(&mut session).await?;
        count += rows.len() as u64;
        if rows.len() == selected.len() && rows.len() < CHUNK_ROWS as usize {
            return Ok(count);
        }
        after = rows.last().map(Row::id).transpose()?;
    }
}

fn select_dead(namespace: &Name, selection: &Selection, after: Option<InvocationId>, limit: i64) -> Statement {
    let after = after.map(|id| [id_bytes(id), vec![0]].concat());
    let first = after.max(selection.id.map(id_bytes)).unwrap_or_default();
    let last = id_bytes(selection.id.unwrap_or(InvocationId(u128::MAX)));
    match &selection.queue {
        None => sql!(
            "SELECT id, status, bytes FROM invocations WHERE namespace = $1 AND phase = 'dead' AND id BETWEEN $2 AND $3
             ORDER BY id LIMIT $4",
            namespace.to_string(),
            first,
            last,
            limit,
        ),
        Some(queue) => sql!(
            "SELECT id, status, bytes FROM invocations WHERE namespace = $1 AND phase = 'dead' AND id BETWEEN $2 AND $3
             AND queue = $5 ORDER BY id LIMIT $4",
            namespace.to_string(),
            first,
            last,
            limit,
            queue.to_string(),
        ),
    }
}
