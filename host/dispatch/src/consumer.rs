//! Takes a broker's message to its outcome. The broker holds the message until that outcome is safe.

use std::sync::Arc;

use async_trait::async_trait;
use axum::http::{HeaderName, HeaderValue};
use jiff::Timestamp;
use scission_api::is_replayed;
use scission_model::{
    Error, MqTrigger, Result,
    wire::queues::{Message, QueueName},
};
use scission_state::{Verdict, accepted, settle};
use tokio::{sync::Notify, time::sleep};
use tokio_util::sync::CancellationToken;

use crate::{
    brokers::{Consumer, Outlet},
    dispatcher::Dispatcher,
    messages::{ERROR_HEADER_PREFIX, publish},
};

pub struct TriggerConsumer {
    pub dispatcher: Arc<Dispatcher>,
    pub trigger: Arc<MqTrigger>,
    /// Notified once the broker has accepted the connection.
    pub connected: Notify,
    pub stop: CancellationToken,
}

#[async_trait]
impl Consumer for TriggerConsumer {
    fn connected(&self, outlet: Arc<dyn Outlet>) {
        self.dispatcher.outlets.lock().insert(self.trigger.key(), outlet);
        self.connected.notify_one();
    }

    async fn handle(&self, mut message: Message, outlet: &dyn Outlet) -> Result<()> {
        message.headers.retain(|(name, value)| is_passed_on(name, value));
        let (dispatcher, namespace) = (&self.dispatcher, self.trigger.namespace());
        let mut status = accepted(QueueName::Mqtrigger(self.trigger.name().clone()), None, None);
        let stopped = || Error::unavailable("the trigger is stopping");
        loop {
            let slot = self.stop.run_until_cancelled(dispatcher.slots.take(namespace, 1)).await.ok_or_else(stopped)?;
            status.attempts = status.attempts.saturating_add(1);
            let (mut settlement, output) = dispatcher.try_message(&self.trigger, &status, &message).await;
            drop(slot);
            // Giving the message back would call the function again for as long as the broker refuses its output.
            if let Some((topic, output)) = output {
                publish(outlet, topic, &output, &mut settlement).await;
            }
            dispatcher.record(namespace, &status, &settlement.verdict);
            settle(&mut status, &settlement);
            match settlement.verdict {
                Verdict::Retry(due) => {
                    let wait = due.duration_since(Timestamp::now()).try_into().unwrap_or_default();
                    self.stop.run_until_cancelled(sleep(wait)).await.ok_or_else(stopped)?;
                }
                Verdict::Dead(_) => return dispatcher.engine.bury(namespace, status, message).await,
                Verdict::Succeeded | Verdict::Failed(_) => return Ok(()),
            }
        }
    }
}

/// Whether a function may see a header that a stranger to the platform wrote.
fn is_passed_on(name: &str, value: &str) -> bool {
    let is_reserved = name.starts_with("x-fission-") && !name.starts_with(ERROR_HEADER_PREFIX);
    let is_about_caller = matches!(name, "host" | "forwarded") || name.starts_with("x-forwarded-");
    let is_valid =
        HeaderName::from_lowercase(name.as_bytes()).is_ok() && HeaderValue::from_bytes(value.as_bytes()).is_ok();
    is_valid && is_replayed(name) && !is_reserved && !is_about_caller
}
