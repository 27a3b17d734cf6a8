//! An HTTP/1 connection, which carries one request at a time.

use std::{future::poll_fn, sync::Arc, time::Duration};

use http::{HeaderMap, Request, Uri};
use http_body_util::BodyExt;
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper_util::rt::TokioIo;
use tokio::{
    io::Interest,
    sync::oneshot,
    time::{Instant, timeout},
};
use wasmtime_wasi::runtime::{AbortOnDropJoinHandle, spawn};
use wasmtime_wasi_http::{Error, WasiBody};

use super::{
    super::{
        connect::{Failure, Stream},
        fields::Exchange,
        proxy::{self, Proxy},
    },
    attempt::{Reach, Unanswered, is_connection_lost, is_reset},
    pool::{Connection, ConnectionPool, Key},
};
use crate::limits::Charge;

/// How long a connection has to finish an exchange that the guest has left.
const GRACE: Duration = Duration::from_secs(1);
/// Added to the round trips in which a closed peer's reset should come.
const RESET_MARGIN: Duration = Duration::from_millis(100);

pub(super) struct Http1 {
    sender: SendRequest<WasiBody>,
    /// Carries the bytes, and returns whether the peer reset the connection.
    driver: AbortOnDropJoinHandle<bool>,
    /// Set if the peer is the operator's proxy, and is given whole requests.
    forwarder: Option<Proxy>,
    /// How soon a peer that has closed the connection answers a request with a reset.
    reset_time: Duration,
    /// Shortly before the peer has said that it will close the connection.
    expires: Option<Instant>,
    _charge: Charge,
}

/// Reads a header such as `Keep-Alive: timeout=5, max=100`.
fn idle_limit(headers: &HeaderMap) -> Option<Duration> {
    let mut parameters = headers.get("keep-alive")?.to_str().ok()?.split(',');
    let seconds: u16 = parameters.find_map(|parameter| parameter.trim().strip_prefix("timeout="))?.parse().ok()?;
    Some(Duration::from_secs(seconds.into()))
}

impl Http1 {
    /// `connect_time` is how long the stream took to open.
    pub async fn start(
        stream: Stream,
        forwarder: Option<Proxy>,
        connect_time: Duration,
        charge: Charge,
    ) -> Result<Self, Failure> {
        let (sender, mut connection) = handshake(TokioIo::new(stream)).await?;
        let reset_time = (2 * connect_time + RESET_MARGIN).min(GRACE);
        let driver = spawn(async move {
            // A goodbye of our own would draw a reset even from a peer that had read the request.
            let _ = poll_fn(|context| connection.poll_without_shutdown(context)).await;
            let stream = connection.into_parts().io.into_inner();
            let Some(socket) = stream.socket() else { return false };
            if socket.peer_addr().is_ok() {
                let _ = timeout(reset_time, socket.ready(Interest::ERROR)).await;
            }
            socket.peer_addr().is_err()
        });
        Ok(Self { sender, driver, forwarder, reset_time, expires: None, _charge: charge })
    }

    pub fn is_open(&self) -> bool {
        !self.sender.is_closed() && self.expires.is_none_or(|expires| Instant::now() < expires)
    }

    /// Once the exchange is over, the connection goes to the pool.
    pub async fn send(
        mut self,
        mut request: Request<WasiBody>,
        pool: Arc<ConnectionPool>,
        key: Key,
    ) -> Result<Exchange, Unanswered> {
        match &self.forwarder {
            Some(proxy) => proxy.authorize(request.headers_mut()),
            None => {
                *request.uri_mut() =
                    request.uri().path_and_query().cloned().map_or_else(|| Uri::from_static("/"), Uri::from)
            }
        }
        let (is_idempotent, sent) = (request.method().is_idempotent(), Instant::now());
        let response = match self.sender.try_send_request(request).await {
            Ok(response) => response,
            Err(error) => {
                let reach = match error.message() {
                    Some(_) => Reach::Unread,
                    None if !is_connection_lost(error.error()) => Reach::Final,
                    // A peer that closed and only then reset got the request too late. A reset alone proves nothing.
                    None if is_idempotent || is_reset(error.error()) => Reach::Unknown,
                    None if sent.elapsed() < self.reset_time && self.driver.await => Reach::Unread,
                    None => Reach::Unknown,
                };
                return Err(Unanswered::new(reach, error.into_error()));
            }
        };
        if self.forwarder.is_some() {
            proxy::check_forwarded(&response)?;
        }
        self.expires =
            idle_limit(response.headers()).map(|limit| Instant::now() + limit.saturating_sub(GRACE).max(limit / 2));
        let (mut in_use, guest) = oneshot::channel::<()>();
        tokio::spawn(async move {
            let left = async {
                in_use.closed().await;
                tokio::time::sleep(GRACE).await;
            };
            let is_reusable = tokio::select! {
                outcome = self.sender.ready() => outcome.is_ok(),
                () = left => false,
            };
            if is_reusable {
                pool.keep(key, Connection::Http1(self.into()));
            }
        });
        // Wasmtime drops this with the response's body.
        let completion = async move {
            let _ = guest.await;
            Ok(())
        };
        Ok((response.map(|body| body.map_err(Error::from).boxed_unsync()), Box::new(completion)))
    }
}
