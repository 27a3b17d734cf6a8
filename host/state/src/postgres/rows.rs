//! How entries, statuses and messages are written to rows, and read from them.

use std::{str::FromStr, time::Duration};

use bytes::Bytes;
use jiff::Timestamp;
use scission_model::{
    Error, Key, MIB, Name, Result, Topic,
    wire::{
        keys::{Entry, KeyInfo},
        queues::{Invocation, InvocationId, InvocationState, InvocationStatus, Message, TopicMessage},
    },
};
use tokio_postgres::{Row, types::FromSql};

use super::session::{Statement, sql};
use crate::rules;

/// A long task changes this many rows, or this many bytes, in each transaction, so that it holds no lock for long.
pub const CHUNK_ROWS: i64 = 500;
pub const CHUNK_BYTES: u64 = 16 * MIB;

pub trait Columns {
    fn column<'a, T: FromSql<'a>>(&'a self, name: &str) -> Result<T>;

    fn number(&self, name: &str) -> Result<u64> {
        self.column::<i64>(name)?.try_into().map_err(Error::wrap_internal)
    }

    fn parsed<T: FromStr<Err = Error>>(&self, name: &str) -> Result<T> {
        self.column::<&str>(name)?.parse().map_err(Error::wrap_internal)
    }

    fn text(&self, name: &str) -> Result<Option<String>> {
        self.column::<Option<Vec<u8>>>(name)?.map(String::from_utf8).transpose().map_err(Error::wrap_internal)
    }

    fn time(&self, name: &str) -> Result<Option<Timestamp>> {
        self.column::<Option<i64>>(name)?.map(Timestamp::from_millisecond).transpose().map_err(Error::wrap_internal)
    }

    /// Reads the namespace, and the name in this column.
    fn key(&self, name: &str) -> Result<Key> {
        Ok(Key { namespace: self.parsed("namespace")?, name: self.parsed(name)? })
    }

    fn id(&self) -> Result<InvocationId> {
        let bytes = self.column::<&[u8]>("id")?.try_into().map_err(Error::wrap_internal)?;
        Ok(InvocationId(u128::from_be_bytes(bytes)))
    }

    fn info(&self) -> Result<KeyInfo> {
        Ok(KeyInfo {
            key: self.text("key")?.unwrap_or_default(),
            version: self.number("version")?,
            expires: self.time("expires")?,
            metadata: self.text("metadata")?,
        })
    }

    fn entry(&self) -> Result<Entry> {
        Ok(Entry { info: self.info()?, value: Bytes::copy_from_slice(self.column("value")?) })
    }

    fn status(&self) -> Result<InvocationStatus> {
        Ok(serde_json::from_slice(self.column("status")?)?)
    }

    fn message(&self) -> Result<Message> {
        decode(self.column("message")?)
    }

    fn invocation(&self) -> Result<Invocation> {
        let message = self.column::<Option<&[u8]>>("message")?.map(decode).transpose()?;
        Ok(Invocation { status: self.status()?, message })
    }

    fn topic_message(&self) -> Result<TopicMessage> {
        Ok(TopicMessage { published: self.time("published")?.unwrap_or_default(), message: self.message()? })
    }
}

impl Columns for Row {
    fn column<'a, T: FromSql<'a>>(&'a self, name: &str) -> Result<T> {
        self.try_get(name).map_err(Error::wrap_internal)
    }
}

pub fn only(rows: &[Row]) -> Result<&Row> {
    rows.first().ok_or_else(|| Error::internal("a row is missing from the schema `scission`"))
}

/// Returns the first rows, up to the one whose `bytes` brings their sum to `CHUNK_BYTES`.
pub fn chunk(rows: &[Row]) -> Result<&[Row]> {
    let mut bytes = 0;
    for (index, row) in rows.iter().enumerate() {
        bytes += row.number("bytes")?;
        if bytes >= CHUNK_BYTES {
            return Ok(&rows[..=index]);
        }
    }
    Ok(rows)
}

pub fn milliseconds(duration: Duration) -> i64 {
    // The bound leaves room to add any time.
    duration.as_millis().min(i64::MAX as u128 / 2) as i64
}

pub fn id_bytes(id: InvocationId) -> Vec<u8> {
    id.0.to_be_bytes().into()
}

pub fn is_outcome(status: &InvocationStatus) -> bool {
    matches!(status.state, InvocationState::Succeeded | InvocationState::Failed)
}

pub fn put_entry(keyspace: &Key, entry: &Entry) -> Statement {
    sql!(
        "INSERT INTO entries (namespace, keyspace, key, version, expires, bytes, metadata, value)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
         ON CONFLICT (namespace, keyspace, key)
         DO UPDATE SET version = $4, expires = $5, bytes = $6, metadata = $7, value = $8",
        keyspace.namespace.to_string(),
        keyspace.name.to_string(),
        entry.info.key.clone().into_bytes(),
        entry.info.version as i64,
        entry.info.expires.map(Timestamp::as_millisecond),
        rules::entry_bytes(entry) as i64,
        entry.info.metadata.clone().map(String::into_bytes),
        entry.value.to_vec(),
    )
}

pub fn insert_invocation(namespace: &Name, status: &InvocationStatus, message: Option<&Message>) -> Result<Statement> {
    let mut statement = with_status(
        "INSERT INTO invocations (namespace, id, phase, at, dedup_key, status, queue, bytes, message)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
        namespace,
        status,
    )?;
    statement.parameters.push(Box::new(status.queue.to_string()));
    statement.parameters.push(Box::new(message.map_or(0, rules::message_bytes) as i64));
    statement.parameters.push(Box::new(message.map(encode).transpose()?));
    Ok(statement)
}

/// Like `insert_invocation`, but the server copies the message from one that it has.
pub fn copy_invocation(namespace: &Name, status: &InvocationStatus, original: InvocationId) -> Result<Statement> {
    let mut statement = with_status(
        "INSERT INTO invocations (namespace, id, phase, at, dedup_key, status, queue, bytes, message)
         SELECT namespace, $2, $3, $4, $5, $6, $7, bytes, message FROM invocations WHERE namespace = $1 AND id = $8",
        namespace,
        status,
    )?;
    statement.parameters.push(Box::new(status.queue.to_string()));
    statement.parameters.push(Box::new(id_bytes(original)));
    Ok(statement)
}

/// Updates the status, and selects the message.
pub fn begin_attempt(namespace: &Name, status: &InvocationStatus) -> Result<Statement> {
    let text =
        "UPDATE invocations SET phase = $3, at = $4, dedup_key = $5, status = $6 WHERE namespace = $1 AND id = $2
                RETURNING message";
    with_status(text, namespace, status)
}

/// An outcome loses its message.
pub fn update_status(namespace: &Name, status: &InvocationStatus) -> Result<Statement> {
    let text = if is_outcome(status) {
        "UPDATE invocations SET phase = $3, at = $4, dedup_key = $5, status = $6, bytes = 0, message = NULL
         WHERE namespace = $1 AND id = $2"
    } else {
        "UPDATE invocations SET phase = $3, at = $4, dedup_key = $5, status = $6 WHERE namespace = $1 AND id = $2"
    };
    with_status(text, namespace, status)
}

pub fn insert_history(namespace: &Name, topic: &Topic, id: InvocationId, kept: &TopicMessage) -> Result<Statement> {
    Ok(sql!(
        "INSERT INTO history (namespace, topic, id, published, bytes, message) VALUES ($1, $2, $3, $4, $5, $6)",
        namespace.to_string(),
        topic.to_string(),
        id_bytes(id),
        kept.published.as_millisecond(),
        rules::message_bytes(&kept.message) as i64,
        encode(&kept.message)?,
    ))
}

pub fn put_subscription(trigger: &Key, topic: Option<&Topic>) -> Statement {
    let (namespace, name) = (trigger.namespace.to_string(), trigger.name.to_string());
    match topic {
        None => sql!("DELETE FROM subscriptions WHERE namespace = $1 AND mqtrigger = $2", namespace, name),
        Some(topic) => sql!(
            "INSERT INTO subscriptions (namespace, mqtrigger, topic) VALUES ($1, $2, $3)
             ON CONFLICT (namespace, mqtrigger) DO UPDATE SET topic = $3",
            namespace,
            name,
            topic.to_string(),
        ),
    }
}

fn with_status(text: &'static str, namespace: &Name, status: &InvocationStatus) -> Result<Statement> {
    let phase = match status.state {
        InvocationState::Queued | InvocationState::Running => "waiting",
        InvocationState::Succeeded | InvocationState::Failed => "outcome",
        InvocationState::Dead => "dead",
    };
    Ok(sql!(
        text,
        namespace.to_string(),
        id_bytes(status.id),
        phase,
        status.at.as_millisecond(),
        status.dedup_key.clone().map(String::into_bytes),
        serde_json::to_vec(status)?,
    ))
}

/// A message is one line of JSON, and then its body as it is.
fn encode(message: &Message) -> Result<Vec<u8>> {
    let head = serde_json::to_vec(&Message { body: Bytes::new(), ..message.clone() })?;
    Ok([&head[..], b"\n", &message.body].concat())
}

fn decode(bytes: &[u8]) -> Result<Message> {
    let mut parts = bytes.splitn(2, |byte| *byte == b'\n');
    let head: Message = serde_json::from_slice(parts.next().unwrap_or_default())?;
    Ok(Message { body: Bytes::copy_from_slice(parts.next().unwrap_or_default()), ..head })
}
