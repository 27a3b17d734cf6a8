//! The tables of the file, in format 1, and how their keys and values are encoded.
//!
//! A key is a path: names that each end with a slash, and then big-endian numbers or a user's own key.

use bytes::Bytes;
use jiff::Timestamp;
use redb::{ReadableTable, TableDefinition, Value};
use scission_model::{
    Key, Name,
    wire::{
        keys::{Entry, KeyInfo},
        queues::{InvocationId, InvocationStatus, Message, QueueName},
    },
};

use crate::rules;

pub const FORMAT_VERSION: u64 = 1;
pub const FORMAT: &[u8] = b"format";

/// The result of using the file. An error here means that the file failed, and never that a request was refused.
pub type Io<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

pub type Raw = &'static [u8];
type Definition<V> = TableDefinition<'static, Raw, V>;
/// The version, the expiry, the metadata and the value.
pub type StoredEntry = (u64, Option<i64>, Option<&'static str>, Raw);
/// When it was stored, what it counts against the quota, the JSON of all but its body, and its body.
pub type StoredMessage = (i64, u64, Raw, Raw);

/// The format's version, and each `Counter`.
pub const COUNTERS: Definition<u64> = TableDefinition::new("counters");
/// `NAMESPACE/KEYSPACE/key`
pub const ENTRIES: Definition<StoredEntry> = TableDefinition::new("entries");
/// `NAMESPACE/id`, to JSON.
pub const STATUSES: Definition<Raw> = TableDefinition::new("statuses");
/// `NAMESPACE/id`
pub const MESSAGES: Definition<StoredMessage> = TableDefinition::new("messages");
/// `NAMESPACE/QUEUE/time id`, to whether the message is running.
pub const WAITING: Definition<bool> = TableDefinition::new("waiting");
/// `NAMESPACE/QUEUE/key`, to an id.
pub const DEDUPLICATION: Definition<u128> = TableDefinition::new("deduplication");
/// Each dead letter is here twice: as `NAMESPACE/QUEUE/id`, and as `NAMESPACE//id`.
pub const DEAD: Definition<()> = TableDefinition::new("dead");
/// `NAMESPACE/time id`, for each status that has no message.
pub const OUTCOMES: Definition<()> = TableDefinition::new("outcomes");
/// `NAMESPACE/TOPIC/id`
pub const HISTORY: Definition<StoredMessage> = TableDefinition::new("history");
/// `NAMESPACE/TRIGGER/`, to a topic.
pub const SUBSCRIPTIONS: Definition<&str> = TableDefinition::new("subscriptions");
/// `NAMESPACE/TOPIC/TRIGGER/`
pub const SUBSCRIBERS: Definition<()> = TableDefinition::new("subscribers");
/// An `Expiring` kind, a time, and the path of what expires.
pub const EXPIRIES: Definition<()> = TableDefinition::new("expiries");

#[derive(Clone, Copy)]
pub enum Expiring {
    Entry = 0,
    DeadLetter = 1,
    Outcome = 2,
    History = 3,
}

impl Expiring {
    pub const ALL: [Self; 4] = [Self::Entry, Self::DeadLetter, Self::Outcome, Self::History];

    pub fn path(self, time: Timestamp, subject: &[u8]) -> Vec<u8> {
        [&[self as u8][..], &time_bytes(time), subject].concat()
    }
}

#[derive(Clone, Copy)]
pub enum Counter<'a> {
    LastVersion,
    /// The sum of every namespace's bytes.
    AllBytes,
    KeyBytes(&'a str),
    QueueBytes(&'a str),
    Outcomes(&'a str),
    Keys(&'a Key),
    /// A topic, by its path.
    History(&'a [u8]),
}

impl Counter<'_> {
    pub fn path(self) -> Vec<u8> {
        match self {
            Self::LastVersion => path(&["version"], &[]),
            Self::AllBytes => path(&["bytes"], &[]),
            Self::KeyBytes(namespace) => path(&["key-bytes", namespace], &[]),
            Self::QueueBytes(namespace) => path(&["queue-bytes", namespace], &[]),
            Self::Outcomes(namespace) => path(&["outcomes", namespace], &[]),
            Self::Keys(keyspace) => path(&["keys", &keyspace.namespace, &keyspace.name], &[]),
            Self::History(topic) => path(&["history"], &[topic]),
        }
    }
}

pub fn path(names: &[&str], tail: &[&[u8]]) -> Vec<u8> {
    let mut path = Vec::with_capacity(96);
    for name in names {
        path.extend_from_slice(name.as_bytes());
        path.push(b'/');
    }
    tail.iter().for_each(|part| path.extend_from_slice(part));
    path
}

pub fn entry_path(keyspace: &Key, key: &str) -> Vec<u8> {
    path(&[&keyspace.namespace, &keyspace.name], &[key.as_bytes()])
}

pub fn id_path(namespace: &str, id: InvocationId) -> Vec<u8> {
    path(&[namespace], &[&id.0.to_be_bytes()])
}

pub fn queue_path(namespace: &str, queue: &QueueName, tail: &[&[u8]]) -> Vec<u8> {
    match queue {
        QueueName::Function(name) => path(&[namespace, "function", name], tail),
        QueueName::Mqtrigger(name) => path(&[namespace, "mqtrigger", name], tail),
    }
}

pub fn dead_path(namespace: &str, queue: Option<&QueueName>, tail: &[&[u8]]) -> Vec<u8> {
    queue.map_or_else(|| path(&[namespace, ""], tail), |queue| queue_path(namespace, queue, tail))
}

/// Splits a path into its first `N` names, and the rest.
pub fn split<const N: usize>(path: &[u8]) -> Io<([&str; N], &[u8])> {
    let (mut parts, mut names) = (path.splitn(N + 1, |byte| *byte == b'/'), [""; N]);
    for name in &mut names {
        *name = str::from_utf8(parts.next().ok_or("a path is too short")?)?;
    }
    Ok((names, parts.next().ok_or("a path is too short")?))
}

pub fn key_of([namespace, name]: [&str; 2]) -> Io<Key> {
    Ok(Key { namespace: namespace.parse()?, name: name.parse()? })
}

pub fn time_bytes(time: Timestamp) -> [u8; 8] {
    time.as_millisecond().max(0).to_be_bytes()
}

pub fn leading_time(bytes: &[u8]) -> Io<Timestamp> {
    Ok(Timestamp::from_millisecond(i64::from_be_bytes(*bytes.first_chunk().ok_or("a path has no time")?))?)
}

pub fn trailing_id(path: &[u8]) -> Io<InvocationId> {
    Ok(InvocationId(u128::from_be_bytes(*path.last_chunk().ok_or("a path has no id")?)))
}

/// Returns up to `limit` of the paths that begin with `prefix`, from `start` on.
pub fn paths<V: Value + 'static>(
    table: &impl ReadableTable<Raw, V>,
    prefix: &[u8],
    start: &[u8],
    limit: usize,
) -> Io<Vec<Vec<u8>>> {
    let mut found = Vec::new();
    for row in table.range(start..)?.take(limit) {
        match row?.0.value() {
            path if path.starts_with(prefix) => found.push(path.to_vec()),
            _ => break,
        }
    }
    Ok(found)
}

pub fn first_path<V: Value + 'static>(table: &impl ReadableTable<Raw, V>, prefix: &[u8]) -> Io<Option<Vec<u8>>> {
    Ok(paths(table, prefix, prefix, 1)?.pop())
}

pub fn decode_info(key: &str, (version, expires, metadata, _): (u64, Option<i64>, Option<&str>, &[u8])) -> Io<KeyInfo> {
    let expires = expires.map(Timestamp::from_millisecond).transpose()?;
    Ok(KeyInfo { key: key.into(), version, expires, metadata: metadata.map(String::from) })
}

pub fn decode_entry(key: &str, stored: (u64, Option<i64>, Option<&str>, &[u8])) -> Io<Entry> {
    Ok(Entry { info: decode_info(key, stored)?, value: Bytes::copy_from_slice(stored.3) })
}

pub fn read_status(
    statuses: &impl ReadableTable<Raw, Raw>,
    namespace: &Name,
    id: InvocationId,
) -> Io<Option<InvocationStatus>> {
    let found = statuses.get(&*id_path(namespace, id))?;
    Ok(found.map(|json| serde_json::from_slice(json.value())).transpose()?)
}

/// A message as it is stored. Callers encode and decode it, to spare the one thread that writes.
pub struct Encoded {
    pub time: i64,
    pub bytes: u64,
    head: Vec<u8>,
    body: Bytes,
}

impl Encoded {
    pub fn new(mut message: Message, time: Timestamp) -> serde_json::Result<Self> {
        let (bytes, body) = (rules::message_bytes(&message), std::mem::take(&mut message.body));
        Ok(Self { time: time.as_millisecond(), bytes, head: serde_json::to_vec(&message)?, body })
    }

    pub fn from_stored((time, bytes, head, body): (i64, u64, &[u8], &[u8])) -> Self {
        Self { time, bytes, head: head.into(), body: Bytes::copy_from_slice(body) }
    }

    pub fn stored(&self) -> (i64, u64, &[u8], &[u8]) {
        (self.time, self.bytes, &self.head, &self.body)
    }

    pub fn decode(self) -> serde_json::Result<Message> {
        Ok(Message { body: self.body, ..serde_json::from_slice(&self.head)? })
    }
}
