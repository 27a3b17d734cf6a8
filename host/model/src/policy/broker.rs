//! The kinds of message queue, and the topics and settings that each takes.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    value::topic::Topic,
};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum QueueType {
    /// Built-in topics.
    #[default]
    Statestore,
    NatsJetstream,
    Rabbitmq,
}

impl QueueType {
    pub(crate) fn check_source(self, topic: &str) -> Result<()> {
        topic.parse::<Topic>().map(drop)
    }

    pub(crate) fn check_output(self, topic: &str, source: &str) -> Result<()> {
        if topic == source {
            return Err(Error::invalid("it would feed the trigger itself; name another topic"));
        }
        self.check_source(topic)
    }
}

pub struct BrokerSettings(BTreeMap<String, String>);

impl BrokerSettings {
    pub fn from_metadata(_: QueueType, metadata: &BTreeMap<String, String>) -> Result<Self> {
        Ok(Self(metadata.clone()))
    }

    pub fn concurrency(&self) -> u16 {
        self.0.get("concurrent").and_then(|text| text.parse().ok()).unwrap_or(1)
    }

    pub(crate) fn require_address(&self) -> Result<()> {
        Ok(())
    }
}
