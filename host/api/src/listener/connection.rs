//! Serves one connection's requests, and closes it so that the client loses no answer.
//!
//! Every connection begins as HTTP/1, and moves to `http2` if it opens with that version's preface. So HTTP/1 pays nothing
//! for the choice, and still serves a client that offered HTTP/2 in its TLS handshake by mistake.

use std::{
    convert::Infallible,
    pin::Pin,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use axum::{
    body::Body,
    http::{HeaderValue, Request, Response, StatusCode, header},
};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    time::timeout,
};

use super::{
    body::paced,
    client::{Client, GRACE},
    http2,
    linger::discard_input,
};

pub(super) async fn serve<F: Future<Output = Response<Body>> + Send + 'static>(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    handler: impl Fn(Request<Body>) -> F + Sync,
    client: Arc<Client>,
) {
    let (shared, handler) = (client.clone(), &handler);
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

    let is_http2 = ended.as_ref().is_err_and(hyper::Error::is_parse_version_h2) && !client.has_asked.load(Relaxed);
    let was_answered_early = ended.map_or_else(|error| error.is_parse(), |()| client.is_sending.load(Relaxed));
    let Some(http1::Parts { io, read_buf, .. }) = connection.into_parts() else { return };
    if is_http2 && client.limits.allows_http2 {
        // This is boxed, so that an HTTP/1 connection's task stays small.
        Box::pin(http2::serve(io.into_inner(), read_buf, handler, &client)).await;
    } else if was_answered_early {
        drop(read_buf);
        client.until_dismissed(discard_input(io.into_inner())).await;
    }
}
