//! Finds a trigger's stream, and finds or makes its durable consumer. A consumer that others made is never changed.
//!
//! No error here is `Invalid`, because a change on the broker can mend it, and so the trigger must keep trying.
//! Configurations are handled as JSON, so that an update keeps the fields that the library does not know.

use std::time::Duration;

use async_nats::jetstream::{Context, ErrorCode, context::RequestErrorKind, response::Response};
use scission_model::{BrokerSettings, Error, ErrorKind, Result, subjects_overlap};
use serde_json::{Value, json};

/// This is also NATS's default.
const DEFAULT_ACK_WAIT: Duration = Duration::from_secs(30);
/// Progress is reported no faster than for this wait, whatever the server says.
const SHORTEST_ACK_WAIT: Duration = Duration::from_millis(300);

pub(super) struct Api(pub(super) Context);

impl Api {
    /// The error is `NotFound` for a missing stream or consumer.
    async fn request(&self, subject: String, body: Value) -> Result<Value> {
        match self.0.request::<_, _, Response<Value>>(subject.clone(), &body).await {
            Ok(Response::Ok(answer)) => Ok(answer),
            Ok(Response::Err { error }) => {
                let is_missing =
                    [ErrorCode::STREAM_NOT_FOUND, ErrorCode::CONSUMER_NOT_FOUND].contains(&error.error_code());
                let kind = if is_missing { ErrorKind::NotFound } else { ErrorKind::Unavailable };
                Err(Error::new(kind, format_args!("{subject} failed: {error}")))
            }
            Err(error) if error.kind() == RequestErrorKind::NoResponders => {
                Err(Error::unavailable("JetStream does not answer; turn it on, as with nats-server --jetstream"))
            }
            Err(error) => Err(Error::unavailable(format_args!("{subject} failed: {error}"))),
        }
    }

    async fn config(&self, subject: String) -> Result<Option<Value>> {
        match self.request(subject, json!({})).await {
            Ok(info) if info["config"].is_object() => Ok(Some(info["config"].clone())),
            Ok(_) => Err(Error::unavailable("JetStream's answer is malformed")),
            Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub(super) async fn consumer_config(&self, path: &str) -> Result<Option<Value>> {
        self.config(format!("CONSUMER.INFO.{path}")).await
    }

    pub(super) async fn stream_of(&self, subject: &str) -> Result<String> {
        let answer = self.request("STREAM.NAMES".into(), json!({ "subject": subject })).await?;
        match texts(&answer["streams"])[..] {
            [stream] => Ok(stream.to_owned()),
            [] => Err(Error::unavailable(format_args!(
                "no stream takes the subject {subject}; create one, as with: nats stream add --subjects '{subject}'"
            ))),
            ref streams => Err(Error::unavailable(format_args!(
                "the subject {subject} spans the streams {}; choose one with --metadata stream=NAME",
                streams.join(", ")
            ))),
        }
    }

    async fn check_stream(&self, stream: &str, topic: &str) -> Result<()> {
        let config = self.config(format!("STREAM.INFO.{stream}")).await?.ok_or_else(|| {
            Error::unavailable(format_args!("there is no stream {stream}; create it, or correct the setting stream"))
        })?;
        let subjects = texts(&config["subjects"]);
        let copies_others = !config["mirror"].is_null() || !config["sources"].is_null();
        if copies_others || subjects.iter().any(|subject| subjects_overlap(subject, topic)) {
            return Ok(());
        }
        Err(Error::unavailable(format_args!(
            "the stream {stream} takes {}, but not {topic}; correct --topic or the setting stream",
            subjects.join(", ")
        )))
    }
}

pub(super) struct Durable {
    /// STREAM.CONSUMER, as in the API's subjects.
    pub(super) path: String,
    pub(super) ack_wait: Duration,
}

impl Durable {
    /// `owner` is the consumer's default name, and marks one that this trigger made.
    pub(super) async fn prepare(api: &Api, topic: &str, settings: &BrokerSettings, owner: &str) -> Result<Self> {
        let stream = match settings.stream() {
            Some(stream) => api.check_stream(stream, topic).await.map(|()| stream.to_owned())?,
            None => api.stream_of(topic).await?,
        };
        let name = settings.consumer().unwrap_or(owner);
        let path = format!("{stream}.{name}");
        let existing = api.consumer_config(&path).await?;
        let mut config = existing.clone().unwrap_or_else(
            || json!({ "durable_name": name, "description": owner, "deliver_policy": "all", "ack_policy": "explicit" }),
        );
        if config["description"] == owner {
            config["filter_subject"] = topic.into();
            config["ack_wait"] = (settings.ack_wait().unwrap_or(DEFAULT_ACK_WAIT).as_nanos() as u64).into();
        } else if let Some(flaw) = flaw(&config, topic, settings.ack_wait()) {
            return Err(Error::unavailable(format_args!(
                "the consumer {name} {flaw}; change it, or name another with --metadata consumer=NAME"
            )));
        }
        if existing.as_ref() != Some(&config) {
            let request = json!({ "stream_name": stream, "config": config });
            let created = api.request(format!("CONSUMER.DURABLE.CREATE.{path}"), request).await;
            created.map_err(Error::wrap_unavailable)?;
        }
        Ok(Self { path, ack_wait: ack_wait(&config).max(SHORTEST_ACK_WAIT) })
    }
}

/// Returns why a consumer that others made does not suit a trigger.
fn flaw(config: &Value, topic: &str, wanted_wait: Option<Duration>) -> Option<String> {
    if config["deliver_subject"].as_str().is_some_and(|subject| !subject.is_empty()) {
        Some("pushes its messages, but a trigger pulls them".into())
    } else if config["ack_policy"] != "explicit" {
        Some("does not have the ack policy explicit".into())
    } else if config["headers_only"] == true {
        Some("delivers only headers".into())
    } else if config["filter_subject"] != topic && texts(&config["filter_subjects"]) != [topic] {
        Some(format!("does not have the filter subject {topic}"))
    } else if wanted_wait.is_some_and(|wanted| wanted != ack_wait(config)) {
        Some(format!("waits {:?} for acknowledgements, which differs from the setting ackWait", ack_wait(config)))
    } else {
        None
    }
}

fn ack_wait(config: &Value) -> Duration {
    config["ack_wait"].as_u64().map_or(DEFAULT_ACK_WAIT, Duration::from_nanos)
}

fn texts(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}
