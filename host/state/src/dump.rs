//! The form in which a store is backed up, whatever its engine: one JSON record on each line.

use scission_model::{
    Key, Name, Topic,
    wire::{
        keys::Entry,
        queues::{Invocation, InvocationId, TopicMessage},
    },
};
use serde::{Deserialize, Serialize};

pub const DUMP_VERSION: u64 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Record {
    /// No key has had a version above `last_version`.
    Header {
        format_version: u64,
        last_version: u64,
    },
    Entry {
        keyspace: Key,
        entry: Entry,
    },
    /// One that was running is imported as queued.
    Invocation {
        namespace: Name,
        invocation: Invocation,
    },
    History {
        namespace: Name,
        topic: Topic,
        id: InvocationId,
        message: TopicMessage,
    },
    Subscription {
        trigger: Key,
        topic: Topic,
    },
}
