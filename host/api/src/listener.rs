//! Serves HTTP on a port, with or without TLS. A client is disconnected if it stops sending in the middle of a
//! handshake, a request's headers or a body.

use std::{
    convert::Infallible,
    net::SocketAddr,
    path::Path,
    pin::{Pin, pin},
    sync::Arc,
    task::{Context, Poll, ready},
    time::Duration,
};

use axum::{
    body::{Body, Bytes, HttpBody},
    http::{HeaderValue, Request, Response},
};
use http_body::{Frame, SizeHint};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use rustls::{
    ServerConfig,
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use scission_model::{Error, Result};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpListener,
    time::{Sleep, sleep, timeout},
};
use tokio_rustls::TlsAcceptor;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tower::ServiceExt;

/// The pause after a failed accept, which usually means that file descriptors have run out.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub struct Tls(TlsAcceptor);

impl Tls {
    pub fn from_pem(certificates: &Path, key: &Path) -> Result<Self> {
        let unreadable = |path: &Path, what, error| {
            Error::invalid(format_args!("{} does not hold {what} in PEM: {error}", path.display()))
        };
        let chain = CertificateDer::pem_file_iter(certificates).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let chain = chain.map_err(|error| unreadable(certificates, "certificates", error))?;
        let key = PrivateKeyDer::from_pem_file(key).map_err(|error| unreadable(key, "an unencrypted key", error))?;
        let provider = CryptoProvider::get_default().ok_or_else(|| Error::internal("TLS has no provider"))?;
        let config = ServerConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions();
        let config = config.map_err(Error::wrap_internal)?.with_no_client_auth().with_single_cert(chain, key);
        let config = config
            .map_err(|error| Error::invalid(format_args!("the key and the certificate do not go together: {error}")))?;
        Ok(Self(Arc::new(config).into()))
    }
}

pub struct Listener {
    pub tcp: TcpListener,
    pub tls: Option<Tls>,
    /// How long a client may send nothing. Idle connections are closed after this time too.
    pub read_timeout: Duration,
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
        let (connections, Self { tcp, tls, read_timeout }) = (TaskTracker::new(), self);
        while let Some(accepted) = shutdown.run_until_cancelled(tcp.accept()).await {
            let Ok((stream, address)) =
                accepted.inspect_err(|error| tracing::warn!("cannot accept a connection: {error:#}"))
            else {
                sleep(ACCEPT_PAUSE).await;
                continue;
            };
            let _ = stream.set_nodelay(true);
            // Each connection gets a child token, so that connections do not contend for one token's lock.
            let (handler, stopping) = (connect(address), shutdown.child_token());
            let Some(Tls(acceptor)) = tls.clone() else {
                connections.spawn(serve_connection(stream, handler, read_timeout, stopping));
                continue;
            };
            connections.spawn(async move {
                let secure = move |mut request: Request<Body>| {
                    request.headers_mut().insert("x-forwarded-proto", HeaderValue::from_static("https"));
                    handler(request)
                };
                if let Some(Ok(Ok(stream))) =
                    stopping.run_until_cancelled(timeout(read_timeout, acceptor.accept(stream))).await
                {
                    serve_connection(stream, secure, read_timeout, stopping).await;
                }
            });
        }
        drop(tcp);
        connections.close();
        connections.wait().await;
    }
}

async fn serve_connection<F: Future<Output = Response<Body>> + Send + 'static>(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    handler: impl Fn(Request<Body>) -> F,
    read_timeout: Duration,
    stopping: CancellationToken,
) {
    let service = service_fn(move |request: Request<Incoming>| {
        let body = |inner: Incoming| {
            if inner.is_end_stream() {
                Body::empty()
            } else {
                Body::new(ReadTimeoutBody { inner, read_timeout, timer: None })
            }
        };
        futures::FutureExt::map(handler(request.map(body)), Ok::<_, Infallible>)
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(read_timeout);
    let mut connection = pin!(http.serve_connection(TokioIo::new(stream), service).with_upgrades());
    if stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}

/// A request body that fails if the client sends nothing for `read_timeout`.
struct ReadTimeoutBody {
    inner: Incoming,
    read_timeout: Duration,
    /// This timer runs only while a reader is waiting for the next frame.
    timer: Option<Pin<Box<Sleep>>>,
}

impl HttpBody for ReadTimeoutBody {
    type Data = Bytes;
    type Error = axum::BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        if let Poll::Ready(frame) = Pin::new(&mut self.inner).poll_frame(context) {
            self.timer = None;
            return Poll::Ready(frame.map(|frame| Ok(frame?)));
        }
        let read_timeout = self.read_timeout;
        ready!(self.timer.get_or_insert_with(|| Box::pin(sleep(read_timeout))).as_mut().poll(context));
        Poll::Ready(Some(Err(format!(
            "the client sent nothing for {} s; the operator sets this with --client-timeout",
            read_timeout.as_secs()
        )
        .into())))
    }

    fn is_end_stream(&self) -> bool {
        self.inner.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.inner.size_hint()
    }
}
