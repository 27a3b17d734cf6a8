//! The limits on a port's clients, and what the parts of one connection know about its client.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Duration,
};

use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

/// How long a dismissed client has to send a request that may already be on its way.
pub(super) const GRACE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub struct ClientLimits {
    /// How long a client may keep the server waiting. Idle connections are closed after this time too.
    pub timeout: Duration,
    pub max_connections: usize,
    /// Our own services pass on the pace of their clients, in bursts, so they only have to avoid falling silent.
    pub is_internal: bool,
}

pub(super) struct Client {
    pub limits: ClientLimits,
    /// This is cancelled when the port is full, or the server is stopping.
    pub dismissed: CancellationToken,
    is_draining: Arc<AtomicBool>,
    /// Whether the head of any request has arrived.
    pub has_asked: AtomicBool,
    /// Whether the client may still be sending the latest request's body.
    pub is_sending: AtomicBool,
    /// Whether the next response is the connection's last.
    pub is_closing: AtomicBool,
}

impl Client {
    pub fn new(limits: ClientLimits, dismissed: CancellationToken, is_draining: Arc<AtomicBool>) -> Arc<Self> {
        let (has_asked, is_sending, is_closing) = Default::default();
        Arc::new(Self { limits, dismissed, is_draining, has_asked, is_sending, is_closing })
    }

    /// Whether the server is stopping.
    pub fn is_draining(&self) -> bool {
        self.is_draining.load(SeqCst)
    }

    /// Runs the work, but gives it up shortly after the client is dismissed.
    pub async fn until_dismissed<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let dismissed = async {
            self.dismissed.cancelled().await;
            sleep(GRACE).await;
        };
        tokio::select! {
            result = work => Some(result),
            () = dismissed => None,
        }
    }
}
