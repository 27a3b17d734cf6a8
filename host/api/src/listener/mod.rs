//! Serves HTTP/1 and HTTP/2 on a port, with or without TLS. No client can hold a connection by being silent or very slow.
//!
//! This file accepts connections and limits their number. `connection` serves one, through a `socket` and with a
//! `body` that each hold the client to a `pace`.

mod body;
mod callers;
mod client;
mod connection;
mod http2;
mod linger;
mod pace;
mod socket;
mod tls;

use std::{
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Duration,
};

use axum::{
    body::Body,
    http::{HeaderValue, Request, Response},
};
use tokio::{
    net::TcpListener,
    sync::Semaphore,
    time::{sleep, timeout},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tower::ServiceExt;

use self::{
    callers::Callers,
    client::{Client, Port},
    socket::Socket,
};
pub use self::{client::ClientLimits, tls::Tls};
use crate::throttle::Throttle;

/// The pause after a failed accept, which usually means that file descriptors have run out.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

pub struct Listener {
    pub tcp: TcpListener,
    pub tls: Option<Tls>,
    pub limits: ClientLimits,
}

impl Listener {
    pub async fn serve_routes(self, routes: axum::Router, shutdown: CancellationToken) {
        let connect = |_| {
            let routes = routes.clone();
            move |request| {
                let answering = routes.clone().oneshot(request);
                async { answering.await.unwrap_or_else(|never| match never {}) }
            }
        };
        self.serve(connect, shutdown).await;
    }

    /// Serves until `shutdown`, then lets requests in flight finish. `connect` makes each connection's handler.
    pub async fn serve<H, F>(self, connect: impl Fn(SocketAddr) -> H, shutdown: CancellationToken)
    where
        H: Fn(Request<Body>) -> F + Send + Sync + 'static,
        F: Future<Output = Response<Body>> + Send + 'static,
    {
        let (connections, Self { tcp, tls, limits }) = (TaskTracker::new(), self);
        let acceptor = tls.map(|tls| tls.into_acceptor(limits.allows_http2));
        let new_slots = || Arc::new(Semaphore::new(limits.max_connections.min(Semaphore::MAX_PERMITS)));
        let (slots, warnings) = (new_slots(), Throttle::default());
        let port = Arc::new(Port { is_draining: AtomicBool::new(false), spare_streams: new_slots() });
        let callers = limits.max_connections_per_address.map(Callers::new);
        // Cancelling this token asks every open connection to close, once its request is answered.
        let mut dismissal = CancellationToken::new();
        if !limits.is_internal {
            socket::limit_unsent_bytes(&tcp);
        }
        while let Some(accepted) = shutdown.run_until_cancelled(tcp.accept()).await {
            let Ok((stream, address)) =
                accepted.inspect_err(|error| tracing::warn!("cannot accept a connection: {error:#}"))
            else {
                sleep(ACCEPT_PAUSE).await;
                continue;
            };
            // This comes first, so that a caller who is refused cannot have others dismissed.
            let caller_slot = match callers.as_ref().map(|callers| callers.admit(address.ip())) {
                Some(None) => continue,
                admitted => admitted.flatten(),
            };
            if slots.available_permits() == 0 {
                std::mem::take(&mut dismissal).cancel();
                if warnings.allows() {
                    let limit = limits.max_connections;
                    tracing::warn!("a port has {limit} connections, so new ones wait; raise --max-connections");
                }
            }
            let Some(Ok(slot)) = shutdown.run_until_cancelled(slots.clone().acquire_owned()).await else { break };
            // Each connection gets a child token, so that connections do not contend for one token's lock.
            let client = Client::new(limits, dismissal.child_token(), port.clone());
            let (handler, socket) = (connect(address), Socket::new(stream, client.clone(), (slot, caller_slot)));
            let Some(acceptor) = acceptor.clone() else {
                connections.spawn(connection::serve(socket, handler, client));
                continue;
            };
            connections.spawn(async move {
                let secure = move |mut request: Request<Body>| {
                    request.headers_mut().insert("x-forwarded-proto", HeaderValue::from_static("https"));
                    handler(request)
                };
                let accepted = client.until_dismissed(timeout(limits.timeout, acceptor.accept(socket))).await;
                if let Some(Ok(Ok(stream))) = accepted {
                    connection::serve(stream, secure, client).await;
                }
            });
        }
        drop(tcp);
        port.is_draining.store(true, SeqCst);
        dismissal.cancel();
        connections.close();
        connections.wait().await;
    }
}
