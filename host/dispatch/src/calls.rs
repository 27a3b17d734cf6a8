//! What becomes of an asynchronous call after each attempt, and what its destinations are told.

use axum::http::StatusCode;
use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use scission_model::{
    Destination, InvocationSpec, Key, MAX_CALL_DEPTH, RetryPolicy, TRACE_HEADER,
    wire::queues::{InvocationStatus, Message},
};
use scission_state::{FollowUp, Settlement, Verdict, now};
use serde_json::json;

use crate::{
    attempt::{Answer, MAX_DETAIL_BYTES, wait_after_refusal},
    dispatcher::Dispatcher,
};

/// The size limit of each payload that a destination gets.
const MAX_PAYLOAD_BYTES: usize = 64 << 10;

/// How a call ended. The names are the conditions that Fission's destinations get.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ending {
    Success,
    RetriesExhausted,
    EventAgeExceeded,
    Http4xx,
}

impl Ending {
    /// Returns why the call was given up, if it was.
    pub fn reason(self) -> Option<&'static str> {
        match self {
            Self::Success => None,
            Self::RetriesExhausted => Some("retries exhausted"),
            Self::EventAgeExceeded => Some("expired"),
            Self::Http4xx => Some("http_4xx"),
        }
    }
}

/// Ends a message that no function was given.
pub fn undelivered(verdict: Verdict) -> Settlement {
    Settlement { attempt: None, is_failure: false, verdict, follow_up: None }
}

pub fn is_too_old(policy: &RetryPolicy, status: &InvocationStatus, time: Timestamp) -> bool {
    time > status.since + policy.max_age
}

/// Returns when to try again after an attempt that did not succeed, or else why not to.
pub fn next_attempt(policy: &RetryPolicy, status: &InvocationStatus, answer: &Answer) -> Result<Timestamp, Ending> {
    let failures = status.failures.saturating_add(1);
    let wait = match answer.is_refusal {
        true => wait_after_refusal(status.attempts),
        false if failures >= policy.max_attempts => return Err(Ending::RetriesExhausted),
        false => policy.backoff(failures, fastrand::f64()),
    };
    Some(now() + wait).filter(|due| !is_too_old(policy, status, *due)).ok_or(Ending::EventAgeExceeded)
}

fn is_final(answer: &Answer) -> bool {
    let is_passing = |status| matches!(status, StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS);
    answer.status.is_some_and(|status| status.is_client_error() && !is_passing(status))
}

impl Dispatcher {
    pub(crate) async fn deliver_call(
        &self,
        function: &Key,
        status: &InvocationStatus,
        message: &Message,
    ) -> Settlement {
        let Some(found) = self.store.functions.get(function) else {
            // This replica may only have heard of the function later than the router did.
            return undelivered(match self.store.functions.try_fetch(function).await {
                Ok(None) => Verdict::Dead("function deleted".into()),
                _ => Verdict::Retry(now() + wait_after_refusal(1)),
            });
        };
        if message.depth > MAX_CALL_DEPTH {
            return undelivered(Verdict::Dead("too deep".into()));
        }
        let defaults = InvocationSpec::default();
        let spec = found.spec.invocation.as_ref().unwrap_or(&defaults);
        let policy = spec.retry_policy();
        let kept_bytes =
            if spec.on_success.is_some() || spec.on_failure.is_some() { MAX_PAYLOAD_BYTES } else { MAX_DETAIL_BYTES };
        let answer = match is_too_old(&policy, status, now()) {
            true => None,
            false => Some(self.attempt(function, status, message, kept_bytes).await),
        };
        let next = match &answer {
            None => Err(Ending::EventAgeExceeded),
            Some(answer) if answer.is_success() => Err(Ending::Success),
            Some(answer) if is_final(answer) => Err(Ending::Http4xx),
            Some(answer) => next_attempt(&policy, status, answer),
        };
        let follow_up = next.err().and_then(|ending| {
            let destination = if ending == Ending::Success { &spec.on_success } else { &spec.on_failure };
            forward(destination.as_ref()?, envelope(function, status, message, answer.as_ref(), ending))
        });
        Settlement {
            attempt: answer.as_ref().map(Answer::summary),
            is_failure: answer.is_some_and(|answer| answer.is_failure()),
            verdict: match next.map_err(Ending::reason) {
                Ok(due) => Verdict::Retry(due),
                Err(None) => Verdict::Succeeded,
                Err(Some(reason)) => Verdict::Dead(reason.into()),
            },
            follow_up,
        }
    }
}

fn forward(destination: &Destination, message: Message) -> Option<FollowUp> {
    match (&destination.function, &destination.topic) {
        (Some(function), _) => Some(FollowUp::Call(function.choose(|sum| fastrand::u32(..sum))?.clone(), message)),
        (None, topic) => Some(FollowUp::Publish(topic.as_ref()?.topic.clone(), message)),
    }
}

/// Returns the message that a destination gets, in Fission's format.
fn envelope(
    function: &Key,
    status: &InvocationStatus,
    call: &Message,
    answer: Option<&Answer>,
    ending: Ending,
) -> Message {
    let (is_omitted, response) = (call.body.len() > MAX_PAYLOAD_BYTES, answer.filter(|answer| answer.status.is_some()));
    let last_status =
        answer.map_or(status.last_attempt.as_ref().and_then(|last| last.status), |now| now.summary().status);
    let body = json!({
        "version": "1.0",
        "requestContext": {
            "invocationId": status.id,
            "functionRef": function.to_string(),
            "condition": format!("{ending:?}"),
            "attempts": status.attempts - u32::from(answer.is_none()),
            "depth": call.depth,
        },
        "requestPayload": BASE64_STANDARD.encode(if is_omitted { &[][..] } else { &call.body[..] }),
        "requestPayloadOmitted": is_omitted,
        "responseContext": {
            "statusCode": last_status.unwrap_or(0),
            "truncated": response.is_some_and(|response| response.is_truncated),
        },
        "responsePayload": BASE64_STANDARD.encode(response.map_or(&[][..], |response| &response.body[..])),
    });
    let mut envelope = Message::post(Some("application/json"), body.to_string().into(), call.depth + 1);
    envelope.headers.extend(call.header(TRACE_HEADER).map(|parent| (TRACE_HEADER.into(), parent.into())));
    envelope
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use scission_model::{Name, wire::queues::QueueName};

    use super::*;

    #[test]
    fn only_the_functions_own_failures_use_up_its_attempts() {
        let policy = InvocationSpec::default().retry_policy();
        let mut status = scission_state::accepted(QueueName::Function(Name::least()), None, None);
        (status.attempts, status.failures) = (9, 2);
        let (failure, refusal) = (Answer::default(), Answer { is_refusal: true, ..Answer::default() });
        assert_eq!(next_attempt(&policy, &status, &failure), Err(Ending::RetriesExhausted));
        assert!(next_attempt(&policy, &status, &refusal).is_ok());
        let impatient = RetryPolicy { max_age: Duration::from_millis(1), ..policy };
        assert_eq!(next_attempt(&impatient, &status, &refusal), Err(Ending::EventAgeExceeded));
    }
}
