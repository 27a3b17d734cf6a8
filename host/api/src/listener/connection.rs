//! Serves one connection's requests, and closes it so that the client loses no answer.

use std::{
    convert::Infallible,
    pin::Pin,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use axum::{
    body::Body,
    http::{HeaderValue, Request, Response, StatusCode, header},
};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite},
    time::timeout,
};

use super::{
    body::paced,
    client::{Client, GRACE},
};

/// The longest that the rest of a request is read and discarded, and the longest silence within that time.
const LINGER_TIME: Duration = Duration::from_secs(30);
const LINGER_SILENCE: Duration = Duration::from_secs(5);

pub(super) async fn serve<F: Future<Output = Response<Body>> + Send + 'static>(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    handler: impl Fn(Request<Body>) -> F,
    client: Arc<Client>,
) {
    let shared = client.clone();
    let service = service_fn(move |request: Request<Incoming>| {
        let client = shared.clone();
        client.has_asked.store(true, Relaxed);
        let answering = handler(request.map(|body| paced(body, &client)));
        futures::FutureExt::map(answering, move |mut response: Response<Body>| {
            if client.is_closing.load(Relaxed) && response.status() != StatusCode::SWITCHING_PROTOCOLS {
                response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
            }
            Ok::<_, Infallible>(response)
        })
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(client.limits.timeout);
    let mut connection = http.serve_connection(TokioIo::new(stream), service).with_upgrades();

    let mut ended = client.dismissed.run_until_cancelled(&mut connection).await;
    if ended.is_none() && !client.is_draining() {
        // The port is full. A busy client is told in a response, because closing could cross its next request.
        client.is_closing.store(true, Relaxed);
        ended = timeout(GRACE, &mut connection).await.ok();
    }
    if ended.is_none() {
        Pin::new(&mut connection).graceful_shutdown();
        ended = timeout(GRACE, &mut connection).await.ok();
    }
    let ended = match ended {
        Some(ended) => ended,
        None if client.has_asked.load(Relaxed) => (&mut connection).await,
        // Hyper would wait for the rest of a first request's head.
        None => return,
    };

    let was_answered_early = ended.map_or_else(|error| error.is_parse(), |()| client.is_sending.load(Relaxed));
    let stream = connection.into_parts().map(|parts| parts.io.into_inner());
    if was_answered_early && let Some(stream) = stream {
        client.until_dismissed(timeout(LINGER_TIME, discard_input(stream))).await;
    }
}

/// Closing with unread input resets the connection. A client that writes its whole request before it reads would then
/// see a broken pipe, and never the answer.
async fn discard_input(mut stream: impl AsyncRead + Unpin) {
    let mut buffer = vec![0_u8; 16 * 1024];
    while let Ok(Ok(1..)) = timeout(LINGER_SILENCE, stream.read(&mut buffer)).await {}
}
