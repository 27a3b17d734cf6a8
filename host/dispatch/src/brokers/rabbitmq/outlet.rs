//! Publishing to a RabbitMQ queue. A channel carries one message at a time, since a returned one has no number.

use std::collections::BTreeMap;

use amqprs::{
    BasicProperties, FieldName, FieldTable,
    channel::{BasicPublishArguments, Channel, ConfirmSelectArguments},
    connection::Connection,
};
use async_trait::async_trait;
use parking_lot::Mutex;
use scission_model::{Error, ErrorKind, Result, wire::queues::Message};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::channel::{Event, Events, ensure_queue, open_channel};
use crate::brokers::{headers::Headers, link::step, seam::Outlet};

/// This many confirmations can share one write to the broker's disk.
const MAX_CHANNELS: usize = 16;
const ACCESS_REFUSED: u16 = 403;
/// How the broker refuses a message above its `max_message_size`.
const PRECONDITION_FAILED: u16 = 406;

pub(super) struct RabbitOutlet {
    connection: Connection,
    idle: Mutex<Vec<(Channel, Events)>>,
    permits: Semaphore,
    /// Asks for a new connection. The library never reuses the number of a channel that the broker closed.
    pub(super) broken: CancellationToken,
}

impl RabbitOutlet {
    pub(super) fn new(connection: Connection) -> Self {
        let permits = Semaphore::new(MAX_CHANNELS);
        Self { connection, idle: Mutex::default(), permits, broken: CancellationToken::new() }
    }

    async fn take_channel(&self) -> Result<(Channel, Events)> {
        let idle = self.idle.lock().pop();
        if let Some(idle) = idle.filter(|(channel, _)| channel.is_open()) {
            return Ok(idle);
        }
        let (channel, events) = open_channel(&self.connection).await.inspect_err(|_| self.broken.cancel())?;
        step("ask for confirmations", channel.confirm_select(ConfirmSelectArguments::new(false))).await?;
        Ok((channel, events))
    }

    /// Returns whether a queue took the message.
    async fn send(&self, queue: &str, message: &Message) -> Result<bool> {
        let _permit = self.permits.acquire().await.map_err(Error::wrap_internal)?;
        let (channel, mut events) = self.take_channel().await?;
        let arguments = BasicPublishArguments::new("", queue).mandatory(true).finish();
        step("publish", channel.basic_publish(properties(message), message.body.to_vec(), arguments)).await?;
        let mut is_routed = true;
        let outcome = loop {
            match step("get a confirmation", async { events.next().await.ok_or("the channel has failed") }).await? {
                Event::Returned => is_routed = false,
                Event::Confirmed => break Ok(is_routed),
                Event::Refused => break Err(Error::unavailable("the queue refused a message, and may be full")),
                Event::Closed { code: PRECONDITION_FAILED, reason } => return Err(Error::over_limit(reason)),
                Event::Closed { code: ACCESS_REFUSED, reason } => return Err(Error::new(ErrorKind::Forbidden, reason)),
                Event::Closed { reason, .. } => return Err(Error::unavailable(reason)),
            }
        };
        self.idle.lock().push((channel, events));
        outcome
    }
}

#[async_trait]
impl Outlet for RabbitOutlet {
    async fn publish(&self, queue: &str, message: &Message) -> Result<()> {
        if self.send(queue, message).await? {
            return Ok(());
        }
        ensure_queue(&self.connection, queue).await?;
        if self.send(queue, message).await? { Ok(()) } else { Err(Error::unavailable("no queue took a message")) }
    }
}

fn properties(message: &Message) -> BasicProperties {
    let (mut headers, mut properties) = (Headers::of(message), BasicProperties::default());
    if let Some(content_type) = headers.content_type.take() {
        properties.with_content_type(&content_type);
    }
    // A table has each name once, so repeats are joined as in HTTP.
    let mut joined = BTreeMap::<String, Vec<String>>::new();
    for (name, value) in headers.into_pairs() {
        joined.entry(name).or_default().push(value);
    }
    let mut table = FieldTable::new();
    for (name, values) in joined {
        if let Ok(name) = FieldName::try_from(name) {
            table.insert(name, values.join(", ").into());
        }
    }
    properties.with_headers(table).with_persistence(true).finish()
}
