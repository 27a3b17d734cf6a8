//! Tells a slow link from a client that has stalled or is trickling.
//!
//! A client has an allowance of time, which is at most the timeout. Keeping the server waiting spends it, and each
//! byte earns some back. Time in which the server has nothing to send, or is not reading, costs nothing.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
    time::Duration,
};

use tokio::time::{Instant, Sleep, sleep};

use super::client::Client;

/// In bytes a second. The worst mobile links are several times faster.
pub(super) const MIN_RATE: u32 = 240;
/// The largest allowance while the server is stopping.
const DRAINING_ALLOWANCE: Duration = Duration::from_secs(5);
/// A wait checks this often whether the server has begun to stop.
const CHECK_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct Pace {
    pub client: Arc<Client>,
    allowance: Duration,
    /// When the current wait began, and its timer.
    wait: Option<(Instant, Pin<Box<Sleep>>)>,
}

impl Pace {
    pub fn new(client: Arc<Client>) -> Self {
        Self { allowance: client.limits.timeout, client, wait: None }
    }

    /// Records that the client has sent or taken some bytes.
    pub fn advance(&mut self, bytes: usize) {
        let limits = self.client.limits;
        let spent = self.wait.take().map_or(Duration::ZERO, |(since, _)| since.elapsed());
        let earned = if limits.is_internal { limits.timeout } else { Duration::from_secs(bytes as u64) / MIN_RATE };
        self.allowance = (self.allowance.saturating_sub(spent) + earned).min(limits.timeout);
    }

    /// Call this while waiting for the client. It is ready once the client has spent its allowance.
    pub fn poll_spent(&mut self, context: &mut Context<'_>) -> Poll<()> {
        let first_check = self.allowance.min(CHECK_INTERVAL);
        let (since, timer) = self.wait.get_or_insert_with(|| (Instant::now(), Box::pin(sleep(first_check))));
        loop {
            if self.client.is_draining() && !self.client.limits.is_internal {
                self.allowance = self.allowance.min(DRAINING_ALLOWANCE);
            }
            ready!(timer.as_mut().poll(context));
            let left = self.allowance.saturating_sub(since.elapsed());
            if left.is_zero() {
                return Poll::Ready(());
            }
            timer.as_mut().reset(Instant::now() + left.min(CHECK_INTERVAL));
        }
    }
}
