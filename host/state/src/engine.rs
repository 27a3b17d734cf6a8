//! What the dispatcher and backups need of a store, besides what other services do.

use std::time::Duration;

use async_trait::async_trait;
use futures::stream::BoxStream;
use jiff::Timestamp;
use scission_api::{Keys, Queues};
use scission_model::{
    Key, Name, Result, Topic,
    wire::queues::{Attempt, InvocationId, InvocationStatus, Message, QueueName},
};
use tokio::sync::broadcast;

use crate::dump::Record;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Queue {
    pub namespace: Name,
    pub name: QueueName,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Wake {
    /// A message has been queued, and is due at this time.
    Due(Queue, Timestamp),
    /// Some of those may have been missed, so the listener should ask for `waiting`.
    Missed,
}

pub struct Leased {
    /// The messages that are now running, in the order in which they were due, and then of their ids.
    pub messages: Vec<(InvocationStatus, Message)>,
    /// The earliest `at` among the queue's messages that are queued or running.
    pub next: Option<Timestamp>,
}

/// The right to settle one attempt. It ends when another attempt begins.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Lease {
    pub namespace: Name,
    pub id: InvocationId,
    /// The status's `attempts`.
    pub attempt: u32,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Settlement {
    /// What the function answered, if it was called.
    pub attempt: Option<Attempt>,
    /// Whether the attempt counts among the function's failures.
    pub is_failure: bool,
    pub verdict: Verdict,
    pub follow_up: Option<FollowUp>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Verdict {
    Succeeded,
    Retry(Timestamp),
    /// The message is given up for this reason, and is not kept.
    Failed(String),
    /// The message is given up for this reason, and is kept as a dead letter.
    Dead(String),
}

#[derive(Debug, Clone, PartialEq)]
pub enum FollowUp {
    Call(Name, Message),
    Publish(Topic, Message),
}

/// An engine deletes what has expired by itself, and does nothing while nothing is due.
#[async_trait]
pub trait Engine: Keys + Queues {
    /// Announces each message that any replica queues, redrives or puts back, once it can be leased.
    fn wakes(&self) -> broadcast::Receiver<Wake>;

    /// Returns each queue that has messages queued or running, with the earliest `at` among them.
    async fn waiting(&self) -> Result<Vec<(Queue, Timestamp)>>;

    /// Begins an attempt at up to `count` messages that are due, or whose leases have run out.
    async fn lease(&self, queue: &Queue, count: u32, term: Duration) -> Result<Leased>;

    /// Makes those of the leases that still hold last for `term` from now.
    async fn renew(&self, leases: Vec<Lease>, term: Duration) -> Result<()>;

    /// Ends an attempt and stores its follow-up, both or neither. If the lease has ended, it does nothing. A follow-up
    /// may fill the namespace's queues to twice their limit; past that, this fails with `OverLimit`.
    async fn settle(&self, lease: Lease, settlement: Settlement) -> Result<()>;

    /// Stores a broker's message that has failed, as a dead letter. It fails with `OverLimit` as `enqueue` does.
    async fn bury(&self, namespace: &Name, status: InvocationStatus, message: Message) -> Result<()>;

    /// Gives a trigger the messages that are published to the topic from now on, in place of any other topic's.
    async fn subscribe(&self, trigger: &Key, topic: Option<Topic>) -> Result<()>;

    /// Returns the triggers that subscribe to a topic.
    async fn subscribers(&self) -> Result<Vec<Key>>;

    /// Makes the next start quick, unless something is written after this. No data depends on it.
    async fn checkpoint(&self) {}

    /// Returns everything, as it was at one moment, beginning with `Record::Header`. Memory use is bounded.
    fn export(&self) -> BoxStream<'static, Result<Record>>;

    /// Fills an empty store from an export, whatever the quotas. It fails with `Conflict` if the store is not empty.
    async fn import(&self, records: BoxStream<'_, Result<Record>>) -> Result<()>;
}
