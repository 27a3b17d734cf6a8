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

use bytes::Bytes;
use http::{
    Method, Request, Uri,
    header::{CONTENT_LENGTH, HOST},
    request::Parts,
    uri::{Authority, PathAndQuery},
};
use http_body_util::BodyExt;
use hyper::{
    body::Body,
    client::conn::http2::{Builder, SendRequest},
    rt::Executor,
};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio_util::sync::{CancellationToken, DropGuard};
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
/// About the most of a request's body that waits to be sent.
const UPLOAD_BYTES: u64 = 1 << 20;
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
    _tasks: DropGuard,
    _charge: Charge,
}

/// Runs a connection's tasks until it is dropped. A server could otherwise keep them for ever, by never taking a body.
#[derive(Clone, Default)]
struct Tasks(CancellationToken);

impl<F: Future<Output: Send> + Send + 'static> Executor<F> for Tasks {
    fn execute(&self, task: F) {
        tokio::spawn(self.0.clone().run_until_cancelled_owned(task));
    }
}

/// Retires a connection whose request is given up before its answer, since the server may have vanished.
struct Waiting<'a>(&'a Http2);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.is_ending.store(true, Relaxed);
    }
}

/// Returns what HTTP/2 would send in place of `Host`, or none if the request needs HTTP/1.
pub(super) fn authority_of(head: &Parts) -> Option<Authority> {
    let authority = Authority::try_from(head.headers.get(HOST)?.as_bytes()).ok()?;
    (head.method != Method::CONNECT && !authority.as_str().contains('@')).then_some(authority)
}

impl Http2 {
    pub async fn start(stream: Stream, charge: Charge) -> Result<Arc<Self>, Failure> {
        let tasks = Tasks::default();
        let guard = tasks.0.clone().drop_guard();
        let mut builder = Builder::new(tasks.clone());
        builder.initial_stream_window_size(STREAM_WINDOW).initial_connection_window_size(CONNECTION_WINDOW);
        builder.max_header_list_size(MAX_HEADER_BYTES).timer(TokioTimer::new()).keep_alive_interval(PING_INTERVAL);
        let (sender, mut connection) = builder.handshake(TokioIo::new(stream)).await?;
        let max_streams = Arc::new(AtomicUsize::new(MAX_STREAMS));
        let learned = max_streams.clone();
        tasks.execute(poll_fn(move |context| {
            learned.store(connection.current_max_send_streams().min(MAX_STREAMS), Relaxed);
            Pin::new(&mut connection).poll(context)
        }));
        Ok(Arc::new(Self { sender, max_streams, is_ending: false.into(), _tasks: guard, _charge: charge }))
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
        let length = head.headers.get(CONTENT_LENGTH).and_then(|value| value.to_str().ok()?.parse().ok());
        let unsent = if body.is_end_stream() { 0 } else { length.unwrap_or(u64::MAX).min(UPLOAD_BYTES) };
        let body = holding(body, Charge::to_budget(budget, unsent).map_err(Failure::from)?);
        let waiting = Waiting(&self);
        let answered = self.sender.clone().try_send_request(Request::from_parts(head, body)).await;
        std::mem::forget(waiting);
        let response = answered.map_err(|error| {
            let reach = if error.message().is_some() { Reach::Unread } else { reach_of(error.error()) };
            self.is_ending.fetch_or(matches!(reach, Reach::Unread | Reach::Unknown), Relaxed);
            Unanswered::new(reach, error.into_error())
        })?;
        let buffered = response.body().size_hint().upper().unwrap_or(u64::MAX).min(STREAM_WINDOW.into());
        let charge = Charge::to_budget(budget, buffered).map_err(Failure::from)?;
        Ok((response.map(|body| holding(body, (self, charge))), Box::new(async { Ok(()) })))
    }
}

/// Keeps a value for as long as the body.
fn holding(body: impl Body<Data = Bytes, Error: Into<Error>> + Send + 'static, held: impl Send + 'static) -> WasiBody {
    let convert = body.map_err(move |error| {
        let _held = &held;
        error.into()
    });
    convert.boxed_unsync()
}

fn reach_of(error: &hyper::Error) -> Reach {
    match error.source().and_then(|source| source.downcast_ref::<h2::Error>()) {
        Some(error) if error.reason() == Some(h2::Reason::HTTP_1_1_REQUIRED) => Reach::NeedsHttp1,
        // Such an error comes only to the streams after the last one that the server says it took up.
        Some(error) if error.is_go_away() && error.is_remote() => Reach::Unread,
        Some(error) if error.reason() == Some(h2::Reason::REFUSED_STREAM) => Reach::Unread,
        _ if is_connection_lost(error) || error.is_timeout() => Reach::Unknown,
        _ => Reach::Final,
    }
}
