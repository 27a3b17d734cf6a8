//! Message queue triggers: a function is called for each message of a built-in topic, or of a broker's.

use std::{collections::BTreeMap, time::Duration};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    policy::{broker::QueueType, broker_settings::BrokerSettings},
    resource::{
        configuration::SecretSpec,
        function_reference::FunctionReference,
        invocation::RetryPolicy,
        object::{Object, Readiness, Spec},
    },
    value::name::Name,
};

pub type MqTrigger = Object<MqTriggerSpec>;

const MAX_CONTENT_TYPE_BYTES: usize = 255;

/// Calls a function for each message of a topic.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MqTriggerSpec {
    pub functionref: FunctionReference,
    #[serde(default)]
    pub message_queue_type: QueueType,
    /// A built-in topic, a NATS subject or a RabbitMQ queue.
    pub topic: String,
    /// Gets the body of each successful response.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub resp_topic: String,
    /// Gets each message whose attempts have all failed. Without it, such a message becomes a dead letter.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub error_topic: String,
    /// How many times a message is tried again after its first attempt fails.
    #[serde(default)]
    pub max_retries: u32,
    /// The Content-Type that the function gets. The default is the message's own, or else application/json.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub content_type: String,
    /// The broker's address and other settings, such as `concurrent`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub metadata: BTreeMap<String, String>,
    /// A secret with more such settings, for credentials.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret: Option<Name>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MqTriggerStatus {
    #[serde(flatten)]
    pub readiness: Readiness,
}

impl AsRef<Readiness> for MqTriggerStatus {
    fn as_ref(&self) -> &Readiness {
        &self.readiness
    }
}

impl MqTriggerSpec {
    pub fn is_built_in(&self) -> bool {
        self.message_queue_type == QueueType::Statestore
    }

    /// Returns how many messages the function gets at once.
    pub fn concurrency(&self) -> u16 {
        BrokerSettings::from_metadata(self.message_queue_type, &self.metadata).map_or(1, |own| own.concurrency())
    }

    pub fn retry_policy(&self) -> RetryPolicy {
        RetryPolicy {
            max_attempts: self.max_retries.saturating_add(1),
            base: Duration::from_millis(500),
            cap: Duration::from_secs(30),
            has_jitter: true,
            max_age: Duration::from_secs(7 * 24 * 3600),
        }
    }
}

impl Spec for MqTriggerSpec {
    type Status = MqTriggerStatus;

    const KIND: &str = "MessageQueueTrigger";
    const PLURAL: &str = "messagequeuetriggers";
    const NOUN: &str = "mqtrigger";

    fn validate(&self, _: &Name) -> Result<()> {
        self.functionref.validate()?;
        self.message_queue_type.check_source(&self.topic).map_err(|error| error.about("topic (--topic)"))?;
        let outputs = [("respTopic (--resptopic)", &self.resp_topic), ("errorTopic (--errortopic)", &self.error_topic)];
        for (field, output) in outputs.into_iter().filter(|(_, output)| !output.is_empty()) {
            self.message_queue_type.check_output(output, &self.topic).map_err(|error| error.about(field))?;
        }
        let is_plain = |byte: u8| byte == b' ' || byte.is_ascii_graphic();
        if self.content_type.len() > MAX_CONTENT_TYPE_BYTES || !self.content_type.bytes().all(is_plain) {
            return Err(Error::invalid("contentType (--contenttype) must be a media type such as application/json"));
        }
        if self.is_built_in() && self.secret.is_some() {
            return Err(Error::invalid("a built-in topic needs no secret; remove it, or name a broker with --mqtype"));
        }
        let settings = BrokerSettings::from_metadata(self.message_queue_type, &self.metadata)?;
        if self.secret.is_none() && !self.is_built_in() {
            settings.require_address()?;
        }
        settings.check_topic(&self.topic)
    }

    fn index_terms(trigger: &MqTrigger) -> Vec<String> {
        let mut terms = trigger.spec.functionref.terms(trigger.namespace());
        terms.extend(trigger.spec.secret.as_ref().map(|name| SecretSpec::term(&trigger.key().sibling(name))));
        terms
    }
}
