//! Asynchronous calls and topics' messages, and what becomes of them.

use std::{borrow::Cow, fmt, str::FromStr};

use bytes::Bytes;
use jiff::Timestamp;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use super::base64_bytes;
use crate::{
    error::{Error, Result},
    value::name::Name,
};

/// With the value `async`, asks for an asynchronous call.
pub const INVOKE_MODE_HEADER: &str = "x-fission-invoke-mode";
pub const INVOKE_DELAY_HEADER: &str = "x-fission-invoke-delay";
pub const DEDUP_KEY_HEADER: &str = "x-fission-dedup-key";
pub const INVOCATION_ID_HEADER: &str = "x-fission-invocation-id";
/// The size limit of a stored message's body.
pub const MAX_MESSAGE_BYTES: usize = 1 << 20;
/// How many of a topic's latest messages are kept to be looked at.
pub const TOPIC_HISTORY: u32 = 100;

/// Identifies a stored call or message. Later ones sort later.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct InvocationId(pub u128);

impl fmt::Display for InvocationId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

impl FromStr for InvocationId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut bytes = [0; 16];
        hex::decode_to_slice(text.trim(), &mut bytes)
            .map_err(|_| Error::invalid("an invocation's id has 32 hexadecimal digits; copy all of it"))?;
        Ok(Self(u128::from_be_bytes(bytes)))
    }
}

impl TryFrom<String> for InvocationId {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<InvocationId> for String {
    fn from(id: InvocationId) -> Self {
        id.to_string()
    }
}

impl JsonSchema for InvocationId {
    fn schema_name() -> Cow<'static, str> {
        "InvocationId".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "pattern": "^[0-9a-f]{32}$" })
    }
}

/// Within a namespace, each function has a queue of calls, and each trigger has a queue of messages.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum QueueName {
    Function(Name),
    Mqtrigger(Name),
}

impl fmt::Display for QueueName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Function(name) => write!(f, "function/{name}"),
            Self::Mqtrigger(name) => write!(f, "mqtrigger/{name}"),
        }
    }
}

impl FromStr for QueueName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split_once('/') {
            Some(("function", name)) => name.parse().map(Self::Function),
            Some(("mqtrigger", name)) => name.parse().map(Self::Mqtrigger),
            _ => Err(Error::invalid(format_args!("{text:?} is not a queue; write function/NAME or mqtrigger/NAME"))),
        }
    }
}

/// A stored request. A topic's message is a POST to `/`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Message {
    pub method: String,
    /// The path and the query, as the function sees them.
    pub uri: String,
    /// Names, in lower case, and values.
    pub headers: Vec<(String, String)>,
    /// How many calls and messages led to this one.
    pub depth: u8,
    /// The body, in base64.
    #[serde(with = "base64_bytes")]
    #[schemars(with = "String")]
    pub body: Bytes,
}

impl Message {
    pub fn post(content_type: Option<&str>, body: Bytes, depth: u8) -> Self {
        let headers = content_type.map(|value| ("content-type".into(), value.into())).into_iter().collect();
        Self { method: "POST".into(), uri: "/".into(), headers, depth, body }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own == name).map(|(_, value)| &**value)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NewCall {
    pub function: Name,
    pub message: Message,
    /// When the first attempt may begin. The default is at once.
    pub due: Option<Timestamp>,
    /// While a call to the function with this key is queued or running, its id is returned and nothing is stored.
    pub dedup_key: Option<String>,
}

/// The body of a 202 answer to an asynchronous call.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Accepted {
    pub invocation_id: InvocationId,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Published {
    /// One delivery for each trigger of the topic.
    pub invocations: Vec<InvocationId>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TopicMessage {
    #[schemars(with = "String")]
    pub published: Timestamp,
    pub message: Message,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum InvocationState {
    Queued,
    Running,
    Succeeded,
    /// The message failed, and went to its trigger's error topic.
    Failed,
    /// The message failed, and is kept as a dead letter.
    Dead,
}

impl InvocationState {
    pub fn is_settled(self) -> bool {
        !matches!(self, Self::Queued | Self::Running)
    }
}

/// What has become of a call, or of one trigger's copy of a message.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InvocationStatus {
    pub id: InvocationId,
    pub queue: QueueName,
    pub state: InvocationState,
    #[schemars(with = "String")]
    pub accepted: Timestamp,
    /// When it was first due, or was last redriven. Its age counts from then.
    #[schemars(with = "String")]
    pub since: Timestamp,
    /// If it is queued, when it is due; if running, when it is tried again unless it is heard of; else when it ended.
    #[schemars(with = "String")]
    pub at: Timestamp,
    /// How many attempts have begun.
    pub attempts: u32,
    /// How many attempts the function has failed since it was accepted or redriven. Only these count against the limit.
    pub failures: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_attempt: Option<Attempt>,
    /// Why it was given up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dedup_key: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Attempt {
    /// The HTTP status of the response. It is absent if there was none, or if it was cut short.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// The start of the response's body, if the attempt failed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
}

/// A status, with its message while that is kept: until it succeeds, goes to an error topic or is purged.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Invocation {
    #[serde(flatten)]
    pub status: InvocationStatus,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<Message>,
}

/// Chooses among a namespace's dead letters. With neither field, it means all of them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Selection {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queue: Option<QueueName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<InvocationId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Affected {
    pub count: u64,
}
