//! Opening AMQP channels, hearing what the broker says on them, and declaring queues.

use amqprs::{
    Ack, BasicProperties, Cancel, CloseChannel, Nack, Return,
    callbacks::ChannelCallback,
    channel::{Channel, QueueDeclareArguments},
    connection::Connection,
    error::Error as AmqpError,
};
use async_trait::async_trait;
use scission_model::{Error, ErrorKind, Result};
use tokio::sync::mpsc;

use crate::brokers::link::step;

const NOT_FOUND: u16 = 404;
/// A channel has one message under way, which may be returned, confirmed, and followed by the channel's closing.
const MAX_EVENTS: usize = 3;

pub(super) enum Event {
    Confirmed,
    Refused,
    /// No queue took the message.
    Returned,
    Closed {
        code: u16,
        reason: String,
    },
}

pub(super) struct Events(mpsc::Receiver<Event>);

impl Events {
    pub(super) async fn next(&mut self) -> Option<Event> {
        self.0.recv().await
    }

    /// The broker refuses a request by closing its channel, and the library's error leaves out the reason.
    pub(super) fn explain<T>(&mut self, outcome: Result<T>) -> Result<T> {
        outcome.map_err(|error| match self.0.try_recv() {
            Ok(Event::Closed { code: NOT_FOUND, reason }) => Error::not_found(reason),
            Ok(Event::Closed { reason, .. }) => Error::unavailable(format_args!("the server said {reason}")),
            _ => error,
        })
    }
}

struct Listener(mpsc::Sender<Event>);

#[async_trait]
impl ChannelCallback for Listener {
    async fn close(&mut self, _: &Channel, close: CloseChannel) -> Result<(), AmqpError> {
        let _ = self.0.try_send(Event::Closed { code: close.reply_code(), reason: close.reply_text().clone() });
        Ok(())
    }

    /// The screen ends the connection at a cancellation, and at a request to pause, so neither comes here.
    async fn cancel(&mut self, _: &Channel, _: Cancel) -> Result<(), AmqpError> {
        Ok(())
    }

    async fn flow(&mut self, _: &Channel, active: bool) -> Result<bool, AmqpError> {
        Ok(active)
    }

    async fn publish_ack(&mut self, _: &Channel, _: Ack) {
        let _ = self.0.try_send(Event::Confirmed);
    }

    async fn publish_nack(&mut self, _: &Channel, _: Nack) {
        let _ = self.0.try_send(Event::Refused);
    }

    async fn publish_return(&mut self, _: &Channel, _: Return, _: BasicProperties, _: Vec<u8>) {
        let _ = self.0.try_send(Event::Returned);
    }
}

pub(super) async fn open_channel(connection: &Connection) -> Result<(Channel, Events)> {
    let (sender, events) = mpsc::channel(MAX_EVENTS);
    let channel = step("open a channel", connection.open_channel(None)).await?;
    step("open a channel", channel.register_callback(Listener(sender))).await?;
    Ok((channel, Events(events)))
}

/// Declares a durable queue if there is none. Declaring one that exists would fail unless all its settings matched.
pub(super) async fn ensure_queue(connection: &Connection, queue: &str) -> Result<()> {
    match declare(connection, QueueDeclareArguments::new(queue).passive(true).finish()).await {
        Err(error) if error.kind == ErrorKind::NotFound => {
            declare(connection, QueueDeclareArguments::durable_client_named(queue)).await
        }
        outcome => outcome,
    }
    .map_err(|error| Error::unavailable(format_args!("the queue {queue}: {error}")))
}

async fn declare(connection: &Connection, arguments: QueueDeclareArguments) -> Result<()> {
    let (channel, mut events) = open_channel(connection).await?;
    events.explain(step("declare it", channel.queue_declare(arguments)).await)?;
    step("close a channel", channel.close()).await
}
