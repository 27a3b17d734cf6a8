//! What a broker's connection and the dispatcher ask of each other.

use std::sync::Arc;

use async_trait::async_trait;
use scission_model::{Result, wire::queues::Message};

#[async_trait]
pub(crate) trait Outlet: Send + Sync {
    /// Returns once the broker has confirmed the message. The error is `OverLimit` if the broker will never take a
    /// message of this size, and otherwise `Unavailable`.
    async fn publish(&self, topic: &str, message: &Message) -> Result<()>;
}

#[async_trait]
pub(crate) trait Consumer: Send + Sync {
    /// Is called once for each connection, before its first message.
    fn connected(&self, outlet: Arc<dyn Outlet>);

    /// `Ok` acknowledges the message, and `Err` gives it back to the broker. A lost connection cancels this.
    async fn handle(&self, message: Message, outlet: &dyn Outlet) -> Result<()>;
}
