//! What becomes of a trigger's message after each attempt, whether it came from a built-in topic or from a broker.

use std::time::Duration;

use scission_api::retrying;
use scission_model::{
    Key, MAX_CALL_DEPTH, MqTrigger, MqTriggerSpec,
    wire::queues::{InvocationStatus, MAX_MESSAGE_BYTES, Message},
};
use scission_state::{FollowUp, Settlement, Verdict, now};
use tokio::time::sleep;

use crate::{
    attempt::{Answer, MAX_DETAIL_BYTES, wait_after_refusal},
    brokers::Outlet,
    calls::{Ending, is_too_old, next_attempt, undelivered},
    dispatcher::Dispatcher,
};

pub const ERROR_HEADER_PREFIX: &str = "x-fission-error-";
const PUBLISH_TIMEOUT: Duration = Duration::from_secs(15);

/// A message for the trigger's response topic or error topic, with that topic's name.
pub type Output<'t> = Option<(&'t str, Message)>;

impl Dispatcher {
    /// Delivers a message that the store holds. For a broker's trigger, that is a dead letter which was redriven.
    /// While the function takes no calls, the message keeps its place, so that later ones cannot overtake it.
    pub(crate) async fn deliver_message(&self, key: &Key, status: &InvocationStatus, message: &Message) -> Settlement {
        loop {
            let settlement = self.offer_message(key, status, message).await;
            if settlement.is_failure || !matches!(settlement.verdict, Verdict::Retry(_)) {
                return settlement;
            }
            if self.stopping.run_until_cancelled(sleep(wait_after_refusal(2))).await.is_none() {
                return Settlement { verdict: Verdict::Retry(status.since), ..settlement };
            }
        }
    }

    async fn offer_message(&self, key: &Key, status: &InvocationStatus, message: &Message) -> Settlement {
        let Some(trigger) = self.store.mqtriggers.get(key) else {
            return undelivered(match self.store.mqtriggers.try_fetch(key).await {
                Ok(None) => Verdict::Dead("mqtrigger deleted".into()),
                _ => Verdict::Retry(now()),
            });
        };
        let (spec, outlet) = (&trigger.spec, self.outlets.lock().get(key).cloned());
        let has_outputs = !spec.resp_topic.is_empty() || !spec.error_topic.is_empty();
        if has_outputs && !spec.is_built_in() && outlet.is_none() {
            return undelivered(Verdict::Retry(now()));
        }
        let (mut settlement, output) = self.try_message(&trigger, status, message).await;
        let Some((topic, output)) = output else { return settlement };
        if spec.is_built_in() {
            match topic.parse() {
                Ok(topic) => settlement.follow_up = Some(FollowUp::Publish(topic, output)),
                Err(error) => settlement.verdict = Verdict::Dead(error.to_string()),
            }
            return settlement;
        }
        if let Some(outlet) = outlet {
            publish(&*outlet, topic, &output, &mut settlement).await;
        }
        settlement
    }

    /// Makes one attempt. The settlement has no follow-up yet, because where the output goes depends on the trigger.
    pub(crate) async fn try_message<'t>(
        &self,
        trigger: &'t MqTrigger,
        status: &InvocationStatus,
        message: &Message,
    ) -> (Settlement, Output<'t>) {
        let (spec, policy) = (&trigger.spec, trigger.spec.retry_policy());
        let Some(function) = spec.functionref.choose(|sum| fastrand::u32(..sum)) else {
            return (undelivered(Verdict::Dead("the trigger names no function".into())), None);
        };
        if message.depth > MAX_CALL_DEPTH {
            return (undelivered(Verdict::Dead("too deep".into())), None);
        }
        if is_too_old(&policy, status, now()) {
            let (verdict, output) = give_up(spec, message, Ending::EventAgeExceeded.reason().unwrap_or_default(), None);
            return (undelivered(verdict), output);
        }
        let kept_bytes = if spec.resp_topic.is_empty() { MAX_DETAIL_BYTES } else { MAX_MESSAGE_BYTES };
        let answer =
            self.attempt(&trigger.key().sibling(function), status, &described(spec, message), kept_bytes).await;
        let (verdict, output) = match answer.is_success() {
            true if spec.resp_topic.is_empty() || answer.body.is_empty() => (Verdict::Succeeded, None),
            true if answer.is_truncated => give_up(spec, message, "response too large", Some(&answer)),
            true => {
                let response = Message::post(answer.content_type.as_deref(), answer.body.clone(), message.depth + 1);
                (Verdict::Succeeded, Some((&*spec.resp_topic, response)))
            }
            false => match next_attempt(&policy, status, &answer) {
                Ok(due) => (Verdict::Retry(due), None),
                Err(ending) => give_up(spec, message, ending.reason().unwrap_or_default(), Some(&answer)),
            },
        };
        let is_failure = answer.is_failure();
        (Settlement { attempt: Some(answer.summary()), is_failure, verdict, follow_up: None }, output)
    }
}

/// Publishes to a broker. If it keeps refusing, the message that led to the output is to become a dead letter.
pub async fn publish(outlet: &dyn Outlet, topic: &str, output: &Message, settlement: &mut Settlement) {
    if let Err(error) = retrying(PUBLISH_TIMEOUT, || outlet.publish(topic, output)).await {
        settlement.verdict = Verdict::Dead(format!("cannot publish to {topic}: {error}"));
    }
}

/// Returns the message as the trigger's function gets it.
fn described(spec: &MqTriggerSpec, message: &Message) -> Message {
    let content_type = match &*spec.content_type {
        "" => message.header("content-type").unwrap_or("application/json"),
        own => own,
    };
    let added = [
        ("content-type", content_type),
        ("x-fission-mqtrigger-topic", &spec.topic),
        ("x-fission-mqtrigger-resptopic", &spec.resp_topic),
        ("x-fission-mqtrigger-errortopic", &spec.error_topic),
    ];
    let mut described = message.clone();
    described.headers.retain(|(name, _)| name != "content-type");
    described.headers.extend(added.map(|(name, value)| (name.into(), value.into())));
    described
}

fn give_up<'t>(
    spec: &'t MqTriggerSpec,
    message: &Message,
    reason: &str,
    answer: Option<&Answer>,
) -> (Verdict, Output<'t>) {
    if spec.error_topic.is_empty() {
        return (Verdict::Dead(reason.into()), None);
    }
    let mut failed = Message { depth: message.depth + 1, ..message.clone() };
    failed.headers.retain(|(name, _)| !name.starts_with(ERROR_HEADER_PREFIX));
    failed.headers.push((format!("{ERROR_HEADER_PREFIX}reason"), reason.into()));
    let status = answer.and_then(|answer| answer.status);
    failed.headers.extend(status.map(|status| (format!("{ERROR_HEADER_PREFIX}status"), status.as_str().into())));
    (Verdict::Failed(reason.into()), Some((&spec.error_topic, failed)))
}
