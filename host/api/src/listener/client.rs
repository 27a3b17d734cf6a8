//! The limits on a port's clients, and what the parts of one connection know about its client.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Duration,
};

use tokio::{sync::Semaphore, time::sleep};
use tokio_util::sync::CancellationToken;

/// How long a dismissed client has to send a request that may already be on its way.
pub(super) const GRACE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub struct ClientLimits {
    /// How long a client may keep the server waiting. Idle connections are closed after this time too.
    pub timeout: Duration,
    pub max_connections: usize,
    pub max_connections_per_address: Option<usize>,
    pub allows_http2: bool,
    /// Our own services pass on the pace of their clients, in bursts, so they only have to avoid falling silent.
    pub is_internal: bool,
}

/// What all of a port's connections share.
pub(super) struct Port {
    pub is_draining: AtomicBool,
    /// HTTP/2 streams beyond each connection's first few take one of these, so that the limit on connections also bounds
    /// the requests in flight, and their memory.
    pub spare_streams: Arc<Semaphore>,
}

pub(super) struct Client {
    pub limits: ClientLimits,
    /// This is cancelled when the port is full, or the server is stopping.
    pub dismissed: CancellationToken,
    pub port: Arc<Port>,
    /// Whether the head of any request has arrived.
    pub has_asked: AtomicBool,
    /// Whether the client may still be sending the latest request's body.
    pub is_sending: AtomicBool,
    /// Whether the next response is the connection's last.
    pub is_closing: AtomicBool,
}

impl Client {
    pub fn new(limits: ClientLimits, dismissed: CancellationToken, port: Arc<Port>) -> Arc<Self> {
        let (has_asked, is_sending, is_closing) = Default::default();
        Arc::new(Self { limits, dismissed, port, has_asked, is_sending, is_closing })
    }

    /// Each HTTP/2 stream has its own record of how its request is going.
    pub fn for_stream(&self) -> Arc<Self> {
        Self::new(self.limits, self.dismissed.clone(), self.port.clone())
    }

    /// Whether the server is stopping.
    pub fn is_draining(&self) -> bool {
        self.port.is_draining.load(SeqCst)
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
