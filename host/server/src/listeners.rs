//! Opens the ports of a server process, and closes them gracefully when a signal arrives.

use std::{io, pin::Pin, time::Duration};

use axum::Router;
use scission_api::{ClientLimits, Listener};
use tokio::{
    net::{TcpListener, TcpSocket, lookup_host},
    signal::unix::{Signal, SignalKind, signal},
    task::JoinSet,
};
use tokio_util::sync::CancellationToken;

/// How long a shutdown waits for requests in flight. It equals a function's default timeout.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(60);
/// The limits between our own services. The timeout is longer than our clients keep an idle connection.
const INTERNAL_LIMITS: ClientLimits = ClientLimits {
    timeout: Duration::from_secs(120),
    max_connections: usize::MAX,
    max_connections_per_address: None,
    allows_http2: false,
    is_internal: true,
};
/// A burst of new connections should wait, not be dropped and sent again a second later.
const BACKLOG: u32 = 4096;

pub async fn listen(address: &str) -> io::Result<TcpListener> {
    let address = lookup_host(address).await?.next().ok_or(io::ErrorKind::AddrNotAvailable)?;
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Listens on every address, in both IP versions where the machine has both.
pub async fn listen_everywhere(port: u16) -> io::Result<TcpListener> {
    match listen(&format!("[::]:{port}")).await {
        Ok(listener) => Ok(listener),
        Err(_) => listen(&format!("0.0.0.0:{port}")).await,
    }
}

/// The running listeners of a process, and the signals that stop them.
pub struct Running {
    shutdown: CancellationToken,
    listeners: JoinSet<()>,
    /// What `drain` waits for after the listeners.
    last: Option<Pin<Box<dyn Future<Output = ()> + Send>>>,
    signals: [Signal; 2],
}

impl Running {
    pub fn new() -> io::Result<Self> {
        let signals = [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?];
        Ok(Self { shutdown: CancellationToken::new(), listeners: JoinSet::new(), last: None, signals })
    }

    /// Returns the token that `drain` cancels.
    pub fn shutdown(&self) -> CancellationToken {
        self.shutdown.clone()
    }

    /// Runs a task that `drain` will wait for, so the task must end soon after the shutdown token is cancelled.
    pub fn spawn(&mut self, listener: impl Future<Output = ()> + Send + 'static) {
        self.listeners.spawn(listener);
    }

    /// Has `drain` run `work` once every listener has ended.
    pub fn finish_with(&mut self, work: impl Future<Output = ()> + Send + 'static) {
        self.last = Some(Box::pin(work));
    }

    /// Serves routes that only our own services call, without TLS.
    pub fn serve(&mut self, tcp: TcpListener, routes: Router) {
        self.spawn(Listener { tcp, tls: None, limits: INTERNAL_LIMITS }.serve_routes(routes, self.shutdown()));
    }

    /// Waits for SIGINT or SIGTERM.
    pub async fn interrupted(&mut self) {
        let [interrupt, terminate] = &mut self.signals;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }

    /// Stops accepting connections, and lets requests in flight finish, unless a second signal comes.
    pub async fn drain(mut self) {
        self.shutdown.cancel();
        let (listeners, last) = (std::mem::take(&mut self.listeners), self.last.take());
        let drained = async {
            listeners.join_all().await;
            if let Some(work) = last {
                work.await;
            }
        };
        tokio::select! {
            _ = tokio::time::timeout(DRAIN_TIMEOUT, drained) => {}
            () = self.interrupted() => {}
        }
    }
}
