//! How a function's asynchronous calls are retried, and who hears of their outcomes. The names are Fission's.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    policy::broker::QueueType,
    resource::function_reference::FunctionReference,
    value::{name::Name, period::Period, topic::Topic},
};

const LONGEST_AGE: Period = Period::from_secs(30 * 24 * 3600);

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum InvocationMode {
    #[default]
    Sync,
    Async,
}

impl InvocationMode {
    pub fn is_sync(&self) -> bool {
        *self == Self::Sync
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct InvocationSpec {
    #[serde(skip_serializing_if = "Retry::is_empty")]
    pub retry: Retry,
    /// No attempt begins later than this after a call was first due. The default is 6h, and the highest is 30 days.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_age: Option<Period>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_success: Option<Destination>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_failure: Option<Destination>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Retry {
    /// How many attempts may fail before the call becomes a dead letter. The default is 3.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_attempts: Option<u32>,
    /// The wait after the first failure, which doubles after each further one. The default is 1s.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backoff_base: Option<Period>,
    /// The longest wait. The default is 5m, or `backoffBase` if that is longer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backoff_cap: Option<Period>,
    /// Whether each wait is a random part of its length. The default is true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jitter: Option<bool>,
}

impl Retry {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// Who is told of a call's outcome: a function in the same namespace, or else a built-in topic.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Destination {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<FunctionReference>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub topic: Option<TopicReference>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TopicReference {
    /// Only `statestore`, the default, is allowed.
    #[serde(default)]
    pub message_queue_type: QueueType,
    pub topic: Topic,
}

/// The settings for retries, with their defaults filled in.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RetryPolicy {
    pub max_attempts: u32,
    pub base: Duration,
    pub cap: Duration,
    pub has_jitter: bool,
    pub max_age: Duration,
}

impl RetryPolicy {
    /// Returns the wait after so many failures. `random` is from 0 to 1.
    pub fn backoff(&self, failures: u32, random: f64) -> Duration {
        let full = self.base.saturating_mul(2_u32.saturating_pow(failures.saturating_sub(1))).min(self.cap);
        if self.has_jitter { full.mul_f64(random) } else { full }
    }
}

impl InvocationSpec {
    /// Returns the functions that are told of outcomes.
    pub fn destination_functions(&self) -> impl Iterator<Item = &Name> {
        let destinations = self.on_success.iter().chain(&self.on_failure);
        destinations.flat_map(|destination| &destination.function).flat_map(FunctionReference::names)
    }

    pub fn retry_policy(&self) -> RetryPolicy {
        let base = self.retry.backoff_base.map_or(Duration::from_secs(1), Period::duration);
        RetryPolicy {
            max_attempts: self.retry.max_attempts.unwrap_or(3),
            base,
            cap: self.retry.backoff_cap.map_or(base.max(Duration::from_secs(300)), Period::duration),
            has_jitter: self.retry.jitter.unwrap_or(true),
            max_age: self.max_age.map_or(Duration::from_secs(6 * 3600), Period::duration),
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let policy = self.retry_policy();
        let problem = if policy.max_attempts == 0 {
            "retry.maxAttempts (--async-retry-max-attempts) must be at least 1"
        } else if policy.base.is_zero() {
            "retry.backoffBase (--async-retry-backoff-base) must be at least 1ms"
        } else if policy.cap < policy.base {
            "retry.backoffCap (--async-retry-backoff-cap) must be at least backoffBase, which is 1s by default"
        } else if policy.max_age.is_zero() || policy.max_age > LONGEST_AGE.duration() {
            "maxAge (--async-max-age) must be from 1ms to 30d"
        } else {
            return [("invocation.onSuccess", &self.on_success), ("invocation.onFailure", &self.on_failure)]
                .into_iter()
                .filter_map(|(field, destination)| Some((field, destination.as_ref()?)))
                .try_for_each(|(field, destination)| destination.validate().map_err(|error| error.about(field)));
        };
        Err(Error::invalid(format_args!("invocation.{problem}")))
    }
}

impl Destination {
    fn validate(&self) -> Result<()> {
        match (&self.function, &self.topic) {
            (Some(function), None) => function.validate(),
            (None, Some(TopicReference { message_queue_type: QueueType::Statestore, .. })) => Ok(()),
            (None, Some(_)) => Err(Error::invalid("only a built-in topic can be a destination; use statestore")),
            _ => Err(Error::invalid("a destination needs either a `function` or a `topic`")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_doubles_up_to_its_cap_and_jitter_only_shortens_it() {
        let policy = InvocationSpec::default().retry_policy();
        assert_eq!([1, 2, 3, 9, 10, u32::MAX].map(|n| policy.backoff(n, 1.0).as_secs()), [1, 2, 4, 256, 300, 300]);
        assert_eq!(policy.backoff(3, 0.25), Duration::from_secs(1));
        assert_eq!(RetryPolicy { has_jitter: false, ..policy }.backoff(3, 0.25), Duration::from_secs(4));
    }
}
