//! A store of either kind, and short ways to say what the tests say often.

use std::{ops::Deref, sync::Arc, time::Duration};

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
pub use scission_model::{
    ErrorKind, Key, Name, Result, Topic,
    wire::{keys::*, queues::*},
};
use tempfile::TempDir;
use tokio::sync::broadcast::Receiver;

use super::server;
use crate::{Embedded, Postgres};
pub use crate::{Engine, FollowUp, Lease, Limits, Queue, Record, Settlement, Verdict, Wake, now};

pub const HOUR: Duration = Duration::from_secs(3600);
/// Text that a careless encoding, or careless SQL, would change.
pub const AWKWARD: &str = "\0 '\"\\u0000\n%_é\u{10ffff}";
/// How long a test waits before it fails.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Embedded,
    Postgres,
}

#[derive(Clone)]
enum Place {
    Directory(Arc<TempDir>),
    Url(String),
}

#[derive(Clone)]
pub struct Store {
    engine: Arc<dyn Engine>,
    place: Place,
    limits: Limits,
}

impl Deref for Store {
    type Target = dyn Engine;

    fn deref(&self) -> &Self::Target {
        &*self.engine
    }
}

impl Kind {
    pub async fn open(self) -> Store {
        self.open_with(Limits::DEFAULT).await
    }

    pub async fn open_with(self, limits: Limits) -> Store {
        let place = match self {
            Self::Embedded => Place::Directory(tempfile::tempdir().unwrap().into()),
            Self::Postgres => Place::Url(server::url(server::port(), &server::new_database().await)),
        };
        Store::open(place, limits)
    }
}

impl Store {
    pub fn at(url: String) -> Self {
        Self::open(Place::Url(url), Limits::DEFAULT)
    }

    fn open(place: Place, limits: Limits) -> Self {
        let engine: Arc<dyn Engine> = match &place {
            Place::Directory(directory) => Arc::new(Embedded::open(&directory.path().join("state"), limits).unwrap()),
            Place::Url(url) => Arc::new(Postgres::new(url, limits).unwrap()),
        };
        Self { engine, place, limits }
    }

    pub fn restart(self) -> Self {
        drop(self.engine);
        Self::open(self.place, self.limits)
    }

    /// A file has only one engine, which its users share.
    pub fn replica(&self) -> Self {
        match self.place {
            Place::Directory(_) => self.clone(),
            Place::Url(_) => Self::open(self.place.clone(), self.limits),
        }
    }

    pub async fn put(&self, keyspace: &str, name: &str, value: &str) -> u64 {
        self.write(&key(keyspace), put(name, value)).await.unwrap().version
    }

    pub async fn value(&self, keyspace: &str, name: &str) -> Option<String> {
        let entry = self.get(&key(keyspace), name).await.unwrap()?;
        Some(String::from_utf8(entry.value.into()).unwrap())
    }

    pub async fn refusal(&self, keyspace: &str, write: Write) -> KeyErrorCode {
        self.write(&key(keyspace), write).await.unwrap_err().code
    }

    pub async fn keys(&self, keyspace: &str, prefix: &str, after: Option<&str>, limit: u32) -> Vec<String> {
        let range = KeyRange { prefix: prefix.into(), after: after.map(String::from), limit };
        self.list(&key(keyspace), range).await.unwrap().into_iter().map(|info| info.key).collect()
    }

    /// `function` is NAMESPACE/NAME.
    pub async fn call(&self, function: &str, body: &str) -> InvocationId {
        let function = key(function);
        self.enqueue(&function.namespace, call(&function.name, body)).await.unwrap()
    }

    /// Leases all that is due.
    pub async fn take(&self, queue: &Queue, term: Duration) -> Vec<Lease> {
        let leased = self.lease(queue, 10_000, term).await.unwrap();
        leased.messages.iter().map(|(status, _)| lease_of(&queue.namespace, status)).collect()
    }

    /// Makes a call to a function that has no other due, and begins its first attempt.
    pub async fn running(&self, function: &str, body: &str) -> Lease {
        let id = self.call(function, body).await;
        let [lease] = self.take(&calls(function), HOUR).await.try_into().unwrap();
        assert_eq!(lease.id, id);
        lease
    }

    pub async fn ended(&self, function: &str, body: &str, verdict: Verdict) -> InvocationId {
        let lease = self.running(function, body).await;
        self.settle(lease.clone(), settlement(verdict)).await.unwrap();
        lease.id
    }

    pub async fn find(&self, namespace: &str, id: InvocationId) -> Option<Invocation> {
        self.invocation(&name(namespace), id).await.unwrap()
    }

    pub async fn status(&self, namespace: &str, id: InvocationId) -> InvocationStatus {
        self.find(namespace, id).await.unwrap().status
    }

    pub async fn dead(&self, namespace: &str) -> Vec<InvocationId> {
        let letters = self.dead_letters(&name(namespace), None, None, 10_000).await.unwrap();
        letters.iter().map(|status| status.id).collect()
    }

    pub async fn announce(&self, namespace: &str, to: &str, body: &str) -> Vec<InvocationId> {
        self.publish(&name(namespace), &topic(to), message(body)).await.unwrap()
    }

    pub async fn peek(&self, namespace: &str, at: &str, limit: u32) -> Vec<Message> {
        let history = self.history(&name(namespace), &topic(at), limit).await.unwrap();
        history.into_iter().map(|kept| kept.message).collect()
    }

    /// Returns an export, with all but its header in an order that both engines agree on.
    pub async fn records(&self) -> Vec<Record> {
        let mut records: Vec<_> = self.export().try_collect().await.unwrap();
        assert!(matches!(records[0], Record::Header { .. }));
        records[1..].sort_by_cached_key(|record| serde_json::to_string(record).unwrap());
        records
    }

    pub async fn fill(&self, records: Vec<Record>) -> Result<()> {
        self.import(stream::iter(records).map(Ok).boxed()).await
    }

    /// Returns the wakes, once the engine has been seen to hear them.
    pub async fn listen(&self) -> Receiver<Wake> {
        let (mut wakes, probe) = (self.wakes(), calls("probe/probe"));
        loop {
            let due = self.status("probe", self.call("probe/probe", "").await).await.at;
            loop {
                match next_wake(&mut wakes).await {
                    Wake::Missed => break,
                    Wake::Due(queue, at) if queue == probe && at == due => return wakes,
                    Wake::Due(..) => {}
                }
            }
        }
    }
}

pub fn name(text: &str) -> Name {
    text.parse().unwrap()
}

pub fn key(text: &str) -> Key {
    text.parse().unwrap()
}

pub fn topic(text: &str) -> Topic {
    text.parse().unwrap()
}

pub fn calls(function: &str) -> Queue {
    let Key { namespace, name } = key(function);
    Queue { namespace, name: QueueName::Function(name) }
}

pub fn deliveries(trigger: &str) -> Queue {
    let Key { namespace, name } = key(trigger);
    Queue { namespace, name: QueueName::Mqtrigger(name) }
}

pub fn change(key: &str, change: Change) -> Write {
    Write { key: key.into(), change, if_version: None, expires: None, max_keys: u32::MAX }
}

pub fn put(key: &str, value: &str) -> Write {
    change(key, Change::Put { value: Bytes::copy_from_slice(value.as_bytes()), metadata: None })
}

pub fn message(body: &str) -> Message {
    Message::post(None, Bytes::copy_from_slice(body.as_bytes()), 0)
}

pub fn awkward_message() -> Message {
    let headers = vec![("x-twice".into(), AWKWARD.into()), ("x-twice".into(), String::new())];
    Message { method: "PATCH".into(), uri: format!("/a?{AWKWARD}"), headers, depth: 3, body: (0..=255).collect() }
}

pub fn call(function: &str, body: &str) -> NewCall {
    NewCall { function: name(function), message: message(body), due: None, dedup_key: None }
}

pub fn lease_of(namespace: &Name, status: &InvocationStatus) -> Lease {
    Lease { namespace: namespace.clone(), id: status.id, attempt: status.attempts }
}

pub fn settlement(verdict: Verdict) -> Settlement {
    let attempt = Some(Attempt { status: None, detail: String::new() });
    Settlement { attempt, is_failure: verdict != Verdict::Succeeded, verdict, follow_up: None }
}

pub fn dead() -> Verdict {
    Verdict::Dead("retries exhausted".into())
}

/// Returns the status of a broker's message that has failed.
pub fn failed_delivery(trigger: &str) -> InvocationStatus {
    let status = crate::accepted(QueueName::Mqtrigger(name(trigger)), None, None);
    InvocationStatus { state: InvocationState::Dead, attempts: 1, failures: 1, reason: Some("no".into()), ..status }
}

pub async fn until(time: Timestamp) {
    eventually("the time comes", async || now() > time).await;
}

pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let wait = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(PATIENCE, wait).await.unwrap_or_else(|_| panic!("gave up waiting until {what}"));
}

pub async fn next_wake(wakes: &mut Receiver<Wake>) -> Wake {
    tokio::time::timeout(PATIENCE, wakes.recv()).await.expect("there was no wake").unwrap()
}

/// Returns when the queue's next wake says that it is due.
pub async fn wake_of(wakes: &mut Receiver<Wake>, wanted: &Queue) -> Timestamp {
    loop {
        if let Wake::Due(queue, at) = next_wake(wakes).await
            && queue == *wanted
        {
            return at;
        }
    }
}
