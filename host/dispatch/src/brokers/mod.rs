//! Takes messages from tenants' brokers, and publishes to them.
//!
//! A broker and its publishers are not trusted, but the client libraries trust them: they buffer without limit, recurse
//! on nested headers, and drop the connection at a header that is not UTF-8. Neither accepts a stream of ours. So
//! `link` connects to the broker, and the library connects to a `relay` on loopback. There each protocol's `screen`
//! diverts messages to the `inbox`, and passes on only small replies. The `pump` hands the messages to the consumer.

mod headers;
mod inbox;
mod link;
mod nats;
mod pump;
mod rabbitmq;
mod relay;
mod seam;
mod source;

use std::sync::Arc;

use scission_model::{BrokerSettings, Error, MqTrigger, QueueType, Result, SecretSpec, text};
use tokio_util::sync::CancellationToken;

pub(crate) use self::seam::{Consumer, Outlet};
use self::{link::Link, pump::Pump};

/// An error may quote the broker, and becomes the trigger's status.
const MAX_ERROR_BYTES: usize = 1024;

/// Connects once, and hands messages to `consumer` until `stop`. The messages in flight then end, and this returns `Ok`.
///
/// If the connection fails, they are cancelled, and the broker delivers them again. The error is `Forbidden` for the
/// address guard, `Invalid` for the settings, and otherwise `Unavailable`.
pub(crate) async fn consume(
    trigger: &MqTrigger,
    secret: Option<SecretSpec>,
    may_reach_private: bool,
    consumer: Arc<dyn Consumer>,
    stop: CancellationToken,
) -> Result<()> {
    let (kind, secret) = (trigger.spec.message_queue_type, secret.unwrap_or_default());
    let settings = BrokerSettings::from_metadata(kind, &trigger.spec.metadata)?.with_secret(&secret.files()?)?;
    let link = Link::new(settings.endpoint()?, may_reach_private)?;
    let pump = Pump { trigger, consumer, stop: &stop };
    let outcome = match kind {
        QueueType::NatsJetstream => nats::consume(&link, &settings, &pump).await,
        QueueType::Rabbitmq => rabbitmq::consume(&link, &pump).await,
        QueueType::Statestore => Err(Error::invalid("a built-in topic has no broker")),
    };
    match outcome {
        Err(error) if !stop.is_cancelled() => {
            let mut message = text::printable(&format!("the broker at {link}: {}", error.message)).into_owned();
            text::truncate(&mut message, MAX_ERROR_BYTES);
            Err(Error::new(error.kind, message))
        }
        _ => Ok(()),
    }
}
