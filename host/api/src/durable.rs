//! How services reach keys, queues and topics. A write has reached the disk by the time that it returns.

use async_trait::async_trait;
use scission_model::{
    Key, Name, Result, Topic,
    wire::{
        keys::{Entry, KeyInfo, KeyRange, KeyResult, Write, Written},
        queues::{Invocation, InvocationId, InvocationStatus, Message, NewCall, QueueName, Selection, TopicMessage},
    },
};

/// An expired key is missing, for every purpose.
#[async_trait]
pub trait Keys: Send + Sync {
    async fn get(&self, keyspace: &Key, key: &str) -> KeyResult<Option<Entry>>;

    /// As `get`, but returns `None` if the answer would have to be waited for.
    fn get_at_once(&self, _keyspace: &Key, _key: &str) -> Option<Option<Entry>> {
        None
    }

    async fn write(&self, keyspace: &Key, write: Write) -> KeyResult<Written>;

    async fn list(&self, keyspace: &Key, range: KeyRange) -> KeyResult<Vec<KeyInfo>>;

    /// Deletes every key of the keyspace.
    async fn clear(&self, keyspace: &Key) -> KeyResult<()>;
}

/// Storing a message fails with `OverLimit` if the namespace's queues are full.
#[async_trait]
pub trait Queues: Send + Sync {
    async fn enqueue(&self, namespace: &Name, call: NewCall) -> Result<InvocationId>;

    /// Adds the message to the topic's history, and a copy to the queue of each trigger that subscribes to the topic.
    async fn publish(&self, namespace: &Name, topic: &Topic, message: Message) -> Result<Vec<InvocationId>>;

    /// Returns the topic's latest messages, oldest first.
    async fn history(&self, namespace: &Name, topic: &Topic, limit: u32) -> Result<Vec<TopicMessage>>;

    async fn invocation(&self, namespace: &Name, id: InvocationId) -> Result<Option<Invocation>>;

    /// Returns dead letters, in the order of their ids.
    async fn dead_letters(
        &self,
        namespace: &Name,
        queue: Option<QueueName>,
        after: Option<InvocationId>,
        limit: u32,
    ) -> Result<Vec<InvocationStatus>>;

    /// Queues dead letters again, each at most once, and returns how many.
    async fn redrive(&self, namespace: &Name, selection: Selection) -> Result<u64>;

    /// Deletes dead letters, with their statuses, and returns how many.
    async fn purge(&self, namespace: &Name, selection: Selection) -> Result<u64>;
}
