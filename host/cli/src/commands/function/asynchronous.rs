//! The flags that set how a function's asynchronous calls are retried, and who hears of their outcomes.

use anyhow::{Result, ensure};
use clap::Args;
use scission_model::{
    Destination, FunctionReference, InvocationSpec, Name, Period, QueueType, Retry, Topic, TopicReference,
};

use crate::{
    commands::common::{OrNothing, value_or_nothing},
    output::Usage,
};

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Asynchronous calls (each of these implies --async; '' restores a default)")]
pub struct AsyncFlags {
    /// Let any caller ask for an asynchronous call, with the header `X-Fission-Invoke-Mode: async`; --async=false
    /// undoes it, and removes the settings below
    #[arg(long = "async", num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    is_async: Option<bool>,
    /// How many attempts may fail before a call becomes a dead letter [default: 3]
    #[arg(long, value_parser = value_or_nothing::<u32>, value_name = "COUNT")]
    async_retry_max_attempts: Option<OrNothing<u32>>,
    /// The wait after the first failure, which doubles after each further one [default: 1s]
    #[arg(long, value_parser = value_or_nothing::<Period>, value_name = "DURATION")]
    async_retry_backoff_base: Option<OrNothing<Period>>,
    /// The longest wait between attempts [default: 5m]
    #[arg(long, value_parser = value_or_nothing::<Period>, value_name = "DURATION")]
    async_retry_backoff_cap: Option<OrNothing<Period>>,
    /// Make each wait a random part of its length; --async-retry-jitter=false turns that off [default: true]
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    async_retry_jitter: Option<bool>,
    /// How long after a call is due it may still be tried, up to 30d [default: 6h]
    #[arg(long, value_parser = value_or_nothing::<Period>, value_name = "DURATION")]
    async_max_age: Option<OrNothing<Period>>,
    /// A function to call with the outcome of each call that succeeds
    #[arg(long, value_parser = value_or_nothing::<Name>, value_name = "FUNCTION")]
    async_on_success: Option<OrNothing<Name>>,
    /// A function to call with the outcome of each call that is given up
    #[arg(long, value_parser = value_or_nothing::<Name>, value_name = "FUNCTION")]
    async_on_failure: Option<OrNothing<Name>>,
    /// A built-in topic that gets the outcome of each call that succeeds
    #[arg(long, value_parser = value_or_nothing::<Topic>, value_name = "TOPIC")]
    async_on_success_topic: Option<OrNothing<Topic>>,
    /// A built-in topic that gets the outcome of each call that is given up
    #[arg(long, value_parser = value_or_nothing::<Topic>, value_name = "TOPIC")]
    async_on_failure_topic: Option<OrNothing<Topic>>,
}

impl AsyncFlags {
    pub fn check(&self) -> Result<()> {
        ensure!(
            self.is_async != Some(false) || *self == Self { is_async: Some(false), ..Self::default() },
            Usage("the other --async flags imply --async; leave out either them or --async=false")
        );
        ensure!(
            !matches!((&self.async_on_success, &self.async_on_success_topic), (Some(Some(_)), Some(Some(_)))),
            Usage("an outcome has one destination; give either --async-on-success or --async-on-success-topic")
        );
        ensure!(
            !matches!((&self.async_on_failure, &self.async_on_failure_topic), (Some(Some(_)), Some(Some(_)))),
            Usage("an outcome has one destination; give either --async-on-failure or --async-on-failure-topic")
        );
        Ok(())
    }

    pub fn apply(&self, invocation: &mut Option<InvocationSpec>) {
        let earlier = invocation.clone().unwrap_or_default();
        let wanted = InvocationSpec {
            retry: Retry {
                max_attempts: self.async_retry_max_attempts.unwrap_or(earlier.retry.max_attempts),
                backoff_base: self.async_retry_backoff_base.unwrap_or(earlier.retry.backoff_base),
                backoff_cap: self.async_retry_backoff_cap.unwrap_or(earlier.retry.backoff_cap),
                jitter: self.async_retry_jitter.or(earlier.retry.jitter),
            },
            max_age: self.async_max_age.unwrap_or(earlier.max_age),
            on_success: destination(&self.async_on_success, &self.async_on_success_topic, &earlier.on_success),
            on_failure: destination(&self.async_on_failure, &self.async_on_failure_topic, &earlier.on_failure),
        };
        // Clearing a setting that was never made must not open the function's queue to every caller.
        *invocation = self.is_async.unwrap_or(invocation.is_some() || wanted != earlier).then_some(wanted);
    }
}

fn destination(
    function: &Option<OrNothing<Name>>,
    topic: &Option<OrNothing<Topic>>,
    earlier: &Option<Destination>,
) -> Option<Destination> {
    match (function, topic) {
        (None, None) => earlier.clone(),
        (Some(Some(name)), _) => Some(Destination { function: Some(FunctionReference::to(name)), topic: None }),
        (_, Some(Some(topic))) => {
            let topic = TopicReference { message_queue_type: QueueType::Statestore, topic: topic.clone() };
            Some(Destination { function: None, topic: Some(topic) })
        }
        _ => None,
    }
}
