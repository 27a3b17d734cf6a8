//! Exports and imports the whole store, each in one transaction. The timeout applies to each step.

use std::{array, future::ready, mem, pin::Pin, sync::Arc, time::Duration};

use futures::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use scission_model::{Error, Result, refuse_newer_format, wire::queues::Invocation};
use tokio::time::Instant;
use tokio_postgres::{Row, RowStream};

use super::{
    database::Database,
    rows::{self, CHUNK_BYTES, CHUNK_ROWS, Columns},
    session::{Session, Statement, TIMEOUT, before, sql},
    signals::Signal,
};
use crate::{
    dump::{DUMP_VERSION, Record},
    rules,
};

/// The other end of a backup sets its pace, but one that stalls must not hold a snapshot for ever.
const LONG_TIMEOUTS: &str =
    "SET LOCAL statement_timeout = '6h'; SET LOCAL idle_in_transaction_session_timeout = '10min'";
/// The last step of an import reads all that it has stored.
const TOTALS_TIMEOUT: Duration = Duration::from_secs(600);

type Reader = fn(&Row) -> Result<Record>;

const PARTS: [(&str, Reader); 5] = [
    ("SELECT greatest(imported_version, (SELECT max(last_version) FROM key_usage)) AS last FROM format", |row| {
        Ok(Record::Header { format_version: DUMP_VERSION, last_version: row.number("last")? })
    }),
    ("SELECT * FROM entries ORDER BY namespace, keyspace, key", |row| {
        Ok(Record::Entry { keyspace: row.key("keyspace")?, entry: row.entry()? })
    }),
    ("SELECT namespace, status, message FROM invocations ORDER BY namespace, id", |row| {
        Ok(Record::Invocation { namespace: row.parsed("namespace")?, invocation: row.invocation()? })
    }),
    ("SELECT * FROM history ORDER BY namespace, topic, id", |row| {
        let (namespace, topic) = (row.parsed("namespace")?, row.parsed("topic")?);
        Ok(Record::History { namespace, topic, id: row.id()?, message: row.topic_message()? })
    }),
    ("SELECT * FROM subscriptions ORDER BY namespace, mqtrigger", |row| {
        Ok(Record::Subscription { trigger: row.key("mqtrigger")?, topic: row.parsed("topic")? })
    }),
];

/// The session is never committed, so its connection closes when the stream is dropped.
struct Export {
    session: Session,
    parts: array::IntoIter<(&'static str, Reader), 5>,
    current: Option<(Pin<Box<RowStream>>, Reader)>,
}

impl Export {
    async fn begin(database: Arc<Database>) -> Result<Self> {
        let mut session = database.session().await?;
        session.begin([]).await?;
        session.script(&format!("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; {LONG_TIMEOUTS}")).await?;
        Ok(Self { session, parts: PARTS.into_iter(), current: None })
    }

    async fn next(mut self) -> Result<Option<(Record, Self)>> {
        loop {
            if let Some((rows, read)) = &mut self.current
                && let Some(row) = before(Instant::now() + TIMEOUT, rows.next()).await?
            {
                let record = read(&row.map_err(Error::wrap_unavailable)?)?;
                return Ok(Some((record, self)));
            }
            let Some((query, read)) = self.parts.next() else { return Ok(None) };
            self.session.extend(TIMEOUT);
            self.current = Some((Box::pin(self.session.stream(query).await?), read));
        }
    }
}

pub fn export(database: Arc<Database>) -> BoxStream<'static, Result<Record>> {
    let now = rules::now();
    let is_expired =
        move |record: &Record| matches!(record, Record::Entry { entry, .. } if !rules::is_live(&entry.info, now));
    stream::once(Export::begin(database.clone()))
        .map_ok(|export| stream::try_unfold(export, Export::next))
        .try_flatten()
        .try_filter(move |record| ready(!is_expired(record)))
        .map_err(move |error| database.conceal(error))
        .boxed()
}

pub async fn import(database: &Database, mut records: BoxStream<'_, Result<Record>>) -> Result<()> {
    let Some(Record::Header { format_version, last_version }) = records.try_next().await? else {
        return Err(Error::invalid("the backup's state does not begin with a header; the file is damaged"));
    };
    refuse_newer_format("the backup's state", format_version, DUMP_VERSION)?;
    let mut session = database.session().await?;
    let statements = [
        sql!("LOCK TABLE key_usage, queue_usage, subscriptions IN EXCLUSIVE MODE"),
        sql!(
            "SELECT WHERE EXISTS (SELECT FROM entries) OR EXISTS (SELECT FROM invocations)
             OR EXISTS (SELECT FROM history) OR EXISTS (SELECT FROM subscriptions)"
        ),
    ];
    let [_, in_use] = session.begin(statements).await?;
    if !in_use.is_empty() {
        return Err(Error::conflict("the state database already has keys or messages; restore into an empty one"));
    }
    session.script(LONG_TIMEOUTS).await?;
    let (mut statements, mut bytes) = (Vec::new(), 0);
    while let Some(record) = records.try_next().await? {
        let (statement, size) = insert(record)?;
        statements.push(statement);
        bytes += size;
        if statements.len() >= CHUNK_ROWS as usize || bytes >= CHUNK_BYTES {
            session.extend(TIMEOUT);
            session.send(mem::take(&mut statements)).await?;
            bytes = 0;
        }
    }
    statements.extend(totals(last_version));
    statements.push(Signal::Missed.send()?);
    session.extend(TOTALS_TIMEOUT);
    session.commit(statements).await.map(drop)
}

/// Computes each namespace's usage from what has been imported.
fn totals(last_version: u64) -> [Statement; 4] {
    [
        sql!("UPDATE format SET imported_version = greatest(imported_version, $1)", last_version as i64),
        sql!(
            "INSERT INTO key_usage (namespace, bytes, last_version)
             SELECT namespace, sum(bytes), max(version) FROM entries GROUP BY namespace
             ON CONFLICT (namespace) DO UPDATE
             SET bytes = excluded.bytes, last_version = greatest(key_usage.last_version, excluded.last_version)"
        ),
        sql!(
            "INSERT INTO keyspaces (namespace, keyspace, keys)
             SELECT namespace, keyspace, count(*) FROM entries GROUP BY namespace, keyspace
             ON CONFLICT (namespace, keyspace) DO UPDATE SET keys = excluded.keys"
        ),
        sql!(
            "INSERT INTO queue_usage (namespace, bytes, outcomes)
             SELECT namespace, sum(bytes), count(*) FILTER (WHERE phase = 'outcome') FROM (
                 SELECT namespace, bytes, phase FROM invocations UNION ALL SELECT namespace, bytes, NULL FROM history
             ) AS stored GROUP BY namespace
             ON CONFLICT (namespace) DO UPDATE SET bytes = excluded.bytes, outcomes = excluded.outcomes"
        ),
    ]
}

/// Also returns the record's size.
fn insert(record: Record) -> Result<(Statement, u64)> {
    Ok(match record {
        Record::Header { .. } => return Err(Error::invalid("the backup's state has two headers; the file is damaged")),
        Record::Entry { keyspace, entry } => (rows::put_entry(&keyspace, &entry), rules::entry_bytes(&entry)),
        Record::Invocation { namespace, invocation: Invocation { mut status, message } } => {
            if rows::is_outcome(&status) == message.is_some() {
                let message = format_args!("invocation {} does not match its status; the backup is damaged", status.id);
                return Err(Error::invalid(message));
            }
            rules::interrupt(&mut status);
            let bytes = message.as_ref().map_or(0, rules::message_bytes);
            (rows::insert_invocation(&namespace, &status, message.as_ref())?, bytes)
        }
        Record::History { namespace, topic, id, message } => {
            (rows::insert_history(&namespace, &topic, id, &message)?, rules::message_bytes(&message.message))
        }
        Record::Subscription { trigger, topic } => (rows::put_subscription(&trigger, Some(&topic)), 0),
    })
}
