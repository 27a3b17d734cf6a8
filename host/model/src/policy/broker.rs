//! The kinds of message queue, and the names that each allows for topics.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    value::topic::Topic,
};

/// AMQP's limit for a queue's name, and the one that NATS recommends for its names.
pub(crate) const MAX_NAME_BYTES: usize = 255;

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
        match self {
            Self::Statestore => topic.parse::<Topic>().map(drop),
            Self::NatsJetstream => check_subject(topic),
            Self::Rabbitmq => check_queue(topic),
        }
    }

    pub(crate) fn check_output(self, topic: &str, source: &str) -> Result<()> {
        self.check_source(topic)?;
        let is_nats = self == Self::NatsJetstream;
        if is_nats && topic.split('.').any(|token| matches!(token, "*" | ">")) {
            return Err(Error::invalid(format_args!("{topic:?} has a wildcard; name the one subject to publish to")));
        }
        if topic == source || (is_nats && subjects_overlap(topic, source)) {
            return Err(Error::invalid(format_args!(
                "{topic:?} would feed the trigger itself, which reads {source:?}; name another topic"
            )));
        }
        Ok(())
    }
}

/// Returns whether some NATS subject matches both of these, either of which may have wildcards.
pub fn subjects_overlap(first: &str, second: &str) -> bool {
    let (mut first, mut second) = (first.split('.'), second.split('.'));
    loop {
        match (first.next(), second.next()) {
            (None, None) | (Some(">"), Some(_)) | (Some(_), Some(">")) => return true,
            (Some(one), Some(other)) if one == other || one == "*" || other == "*" => {}
            _ => return false,
        }
    }
}

fn check_subject(subject: &str) -> Result<()> {
    let is_word = |token: &str| {
        !token.is_empty() && !token.contains(|c: char| c.is_whitespace() || c.is_control() || c == '*' || c == '>')
    };
    let stem = subject.strip_suffix(".>").unwrap_or(subject);
    let has_valid_tokens = subject == ">" || stem.split('.').all(|token| token == "*" || is_word(token));
    if has_valid_tokens && subject.len() <= MAX_NAME_BYTES {
        return Ok(());
    }
    Err(Error::invalid(format_args!(
        "{subject:?} is not a NATS subject; use at most {MAX_NAME_BYTES} bytes of words joined by dots, with no \
         spaces, where * stands for one word and a final > for the rest"
    )))
}

fn check_queue(queue: &str) -> Result<()> {
    if (1..=MAX_NAME_BYTES).contains(&queue.len()) && !queue.contains(char::is_control) && queue.trim() == queue {
        return Ok(());
    }
    Err(Error::invalid(format_args!(
        "{queue:?} is not the name of a RabbitMQ queue; use 1 to {MAX_NAME_BYTES} bytes, with no control character \
         and no space at either end"
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_type_has_its_own_names() {
        let long = "a".repeat(256);
        for subject in ["a", "orders.*.new", "orders.>", ">", "*", "$KV.bucket.>", "caf\u{e9}.1"] {
            assert_eq!(QueueType::NatsJetstream.check_source(subject), Ok(()));
        }
        for subject in ["", ".", "a..b", "a.", ".>", "a b", "a\r\nPUB", "a.>.b", "a*", "a.b>", long.as_str()] {
            assert!(QueueType::NatsJetstream.check_source(subject).is_err(), "{subject:?}");
        }
        assert_eq!(QueueType::Rabbitmq.check_source("new orders/*"), Ok(()));
        for queue in ["", "a\n", " a", long.as_str()] {
            assert!(QueueType::Rabbitmq.check_source(queue).is_err(), "{queue:?}");
        }
    }

    #[test]
    fn an_output_has_no_wildcard_and_does_not_feed_the_source() {
        let nats = QueueType::NatsJetstream;
        for (output, source) in [("a.b", "a.b"), ("a.b", "a.*"), ("a.b.c", "a.>"), ("a", ">"), ("b.*", "a")] {
            assert!(nats.check_output(output, source).is_err(), "{output} {source}");
        }
        for (output, source) in [("a", "a.>"), ("a.b.c", "a.*"), ("b.c", "a.*")] {
            assert_eq!(nats.check_output(output, source), Ok(()));
        }
        assert_eq!(QueueType::Rabbitmq.check_output("a.b", "a.*"), Ok(()));
        assert!(QueueType::Rabbitmq.check_output("a", "a").is_err());
    }
}
