//! The router's port. It uses hyper directly, since it has one handler and every microsecond shows.

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::body::Body;
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{Router, headers, target::Origin};

/// Also ends idle connections, so it is longer than the 60 s for which load balancers keep them.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);
/// After a failed accept, which mostly means that descriptors have run out.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

impl Router {
    /// Serves until `shutdown`, then lets requests in flight finish.
    pub async fn serve(self: Arc<Self>, listener: TcpListener, shutdown: CancellationToken) {
        let connections = TaskTracker::new();
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
        while let Some(accepted) = shutdown.run_until_cancelled(listener.accept()).await {
            let (stream, address) = match accepted {
                Ok(connection) => connection,
                Err(error) => {
                    tracing::warn!("cannot accept a connection: {error}");
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                    continue;
                }
            };
            let _ = stream.set_nodelay(true);
            let context = Arc::new((self.clone(), headers::peer(address.ip())));
            let service = service_fn(move |request: http::Request<_>| {
                let context = context.clone();
                async move {
                    Ok::<_, Infallible>(
                        context.0.answer(request.map(Body::new), Origin::Outside(context.1.as_ref())).await,
                    )
                }
            });
            let connection = http.serve_connection(TokioIo::new(stream), service).with_upgrades();
            // A child token, so that connections do not contend for one lock.
            let stopping = shutdown.child_token();
            connections.spawn(async move {
                let mut connection = std::pin::pin!(connection);
                if stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
                    connection.as_mut().graceful_shutdown();
                    let _ = connection.await;
                }
            });
        }
        drop(listener);
        connections.close();
        connections.wait().await;
    }
}
