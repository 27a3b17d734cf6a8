//! An HTTP/2 connection, which a function's requests share.

use std::{
    error::Error as _,
    future::poll_fn,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use http::{
    Method, Request, Uri,
    header::HOST,
    request::Parts,
    uri::{Authority, PathAndQuery},
};
use http_body_util::BodyExt;
use hyper::{
    body::Body,
    client::conn::http2::{Builder, SendRequest},
};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use wasmtime_wasi_http::{Error, WasiBody};

use super::{
    super::{
        connect::{Failure, Stream},
        fields::Exchange,
    },
    attempt::{Reach, Unanswered, is_connection_lost},
};
use crate::limits::{Charge, MemoryBudget};

/// The most of a response that waits in memory to be read.
const STREAM_WINDOW: u32 = 512 << 10;
const MAX_STREAMS: usize = 100;
/// So large that responses which are never read cannot stall the others.
const CONNECTION_WINDOW: u32 = STREAM_WINDOW * (MAX_STREAMS as u32 + 1);
/// As much as HTTP/1 takes.
const MAX_HEADER_BYTES: u32 = 400 << 10;
/// Requests that hear nothing for this long make the client check that the server is still there.
const PING_INTERVAL: Duration = Duration::from_secs(60);

pub(super) struct Http2 {
    sender: SendRequest<WasiBody>,
    /// The server's limit on requests at once.
    max_streams: Arc<AtomicUsize>,
    is_ending: AtomicBool,
    _charge: Charge,
}

/// Returns what HTTP/2 would send in place of `Host`, or none if the request needs HTTP/1.
pub(super) fn authority_of(head: &Parts) -> Option<Authority> {
    let authority = Authority::try_from(head.headers.get(HOST)?.as_bytes()).ok()?;
    (head.method != Method::CONNECT && !authority.as_str().contains('@')).then_some(authority)
}

impl Http2 {
    pub async fn start(stream: Stream, charge: Charge) -> Result<Arc<Self>, Failure> {
        let mut builder = Builder::new(TokioExecutor::new());
        builder.initial_stream_window_size(STREAM_WINDOW).initial_connection_window_size(CONNECTION_WINDOW);
        builder.max_header_list_size(MAX_HEADER_BYTES).timer(TokioTimer::new()).keep_alive_interval(PING_INTERVAL);
        let (sender, mut connection) = builder.handshake(TokioIo::new(stream)).await?;
        let max_streams = Arc::new(AtomicUsize::new(MAX_STREAMS));
        let learned = max_streams.clone();
        // It ends by itself, once its sender and its streams are gone.
        tokio::spawn(poll_fn(move |context| {
            learned.store(connection.current_max_send_streams().min(MAX_STREAMS), Relaxed);
            Pin::new(&mut connection).poll(context)
        }));
        Ok(Arc::new(Self { sender, max_streams, is_ending: false.into(), _charge: charge }))
    }

    pub fn is_open(&self) -> bool {
        !self.sender.is_closed() && !self.is_ending.load(Relaxed)
    }

    /// The requests in progress on a connection in a pool. Each holds a reference, as the pool does.
    pub fn requests(self: &Arc<Self>) -> usize {
        Arc::strong_count(self) - 1
    }

    pub fn has_room(self: &Arc<Self>) -> bool {
        self.requests() < self.max_streams.load(Relaxed)
    }

    pub async fn send(
        self: Arc<Self>,
        request: Request<WasiBody>,
        budget: &Arc<MemoryBudget>,
    ) -> Result<Exchange, Unanswered> {
        let (mut head, body) = request.into_parts();
        let mut url = head.uri.clone().into_parts();
        url.authority = authority_of(&head);
        url.path_and_query.get_or_insert(PathAndQuery::from_static("/"));
        head.uri = Uri::from_parts(url).unwrap_or(head.uri);
        head.headers.remove(HOST);
        let response =
            self.sender.clone().try_send_request(Request::from_parts(head, body)).await.map_err(|error| {
                let reach = if error.message().is_some() { Reach::Unread } else { reach_of(error.error()) };
                self.is_ending.fetch_or(reach != Reach::Final, Relaxed);
                Unanswered::new(reach, error.into_error())
            })?;
        let buffered = response.body().size_hint().upper().unwrap_or(u64::MAX).min(STREAM_WINDOW.into());
        let charge = Charge::to_budget(budget, buffered).map_err(Failure::from)?;
        let held = (self, charge);
        let body = |body: hyper::body::Incoming| {
            body.map_err(move |error| {
                let _held_until_the_body_is_dropped = &held;
                Error::from(error)
            })
        };
        Ok((response.map(|incoming| body(incoming).boxed_unsync()), Box::new(async { Ok(()) })))
    }
}

fn reach_of(error: &hyper::Error) -> Reach {
    match error.source().and_then(|source| source.downcast_ref::<h2::Error>()) {
        // Such an error comes only to the streams after the last one that the server says it took up.
        Some(error) if error.is_go_away() && error.is_remote() => Reach::Unread,
        Some(error) if error.reason() == Some(h2::Reason::REFUSED_STREAM) => Reach::Unread,
        _ if is_connection_lost(error) || error.is_timeout() => Reach::Unknown,
        _ => Reach::Final,
    }
}
