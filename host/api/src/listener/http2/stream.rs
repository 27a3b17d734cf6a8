//! Answers one HTTP/2 request. A response that cannot be completed is reset, so that it never looks complete.

use std::{
    future::poll_fn,
    pin::{Pin, pin},
    sync::{Arc, atomic::Ordering::Relaxed},
    task::{Poll, ready},
};

use axum::{
    body::{Body, Bytes, HttpBody},
    http::{Method, Request, Response, StatusCode, header},
};
use futures::{FutureExt, future::OptionFuture};
use h2::{Reason, RecvStream, SendStream, server::SendResponse};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{head, upload::Upload};
use crate::listener::{body::paced, client::Client, pace::Pace};

/// Hyper has this limit for HTTP/1.
const MAX_HEADERS: usize = 100;
/// A response is queued in pieces of a frame's default size, and only a few at a time.
const PIECE_BYTES: usize = 16 * 1024;
const QUEUED_PIECES: usize = 4;
/// About the memory that a queued piece takes, however short it is.
const MIN_PIECE_COST: usize = 256;

pub(super) struct Answered {
    /// Whether the response began before the request's body had been read.
    pub was_early: bool,
}

/// The client reset the stream or fell behind, or the response's body failed.
pub(super) struct Unfinished;

impl From<h2::Error> for Unfinished {
    fn from(_: h2::Error) -> Self {
        Self
    }
}

/// Returns the stream's task, which holds `slot` until the response has been written.
pub(super) fn serve<F: Future<Output = Response<Body>> + Send + 'static>(
    request: Request<RecvStream>,
    mut reply: SendResponse<Bytes>,
    handler: &dyn Fn(Request<Body>) -> F,
    client: &Client,
    slot: Option<OwnedSemaphorePermit>,
) -> impl Future<Output = Result<Answered, Unfinished>> + Send + use<F> {
    let ((mut head, stream), client) = (request.into_parts(), client.for_stream());
    let (is_head, has_body) = (head.method == Method::HEAD, !stream.is_end_stream());
    let length = head::translate_request(&mut head, has_body);
    let (upload, receiving) = has_body.then(|| Upload::new(stream, length, client.clone())).unzip();
    let body = upload.map_or_else(Body::empty, |upload| paced(upload, &client));
    if has_body
        && head.headers.get(header::EXPECT).is_some_and(|to| to.as_bytes().eq_ignore_ascii_case(b"100-continue"))
    {
        let _ = reply.send_informational(empty(StatusCode::CONTINUE));
    }
    let answering = match head.headers.len() {
        ..=MAX_HEADERS => handler(Request::from_parts(head, body)).left_future(),
        _ => std::future::ready(empty(StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE)).right_future(),
    };
    async move {
        let responding = async {
            let response = tokio::select! {
                biased;
                _ = poll_fn(|context| reply.poll_reset(context)) => return Err(Unfinished),
                response = answering => response,
            };
            respond(&mut reply, response, is_head, &client).await
        };
        // Receiving comes first, so that the handler finds a body that came with its head.
        let ended = tokio::try_join!(biased; OptionFuture::from(receiving).map(Ok), responding);
        if ended.is_err() {
            // Some clients take CANCEL for an ordinary end.
            reply.send_reset(Reason::INTERNAL_ERROR);
        }
        drop(slot);
        ended.map(|(_, answered)| answered)
    }
}

fn empty<B: Default>(status: StatusCode) -> Response<B> {
    let mut response = Response::default();
    *response.status_mut() = status;
    response
}

async fn respond(
    reply: &mut SendResponse<Bytes>,
    response: Response<Body>,
    is_head: bool,
    client: &Arc<Client>,
) -> Result<Answered, Unfinished> {
    let was_early = client.is_sending.load(Relaxed);
    let (mut head, body) = response.into_parts();
    let length = if body.is_end_stream() { Some(0) } else { body.size_hint().exact() };
    let length = head::translate_response(&mut head, length, is_head);
    // Some versions of curl stop reading at a declared length, and so never get the window for the rest of their upload.
    // After any other status they give the upload up.
    if head.status.is_success() && was_early {
        head.headers.remove(header::CONTENT_LENGTH);
    }
    let stream = reply.send_response(Response::from_parts(head, ()), length == Some(0))?;
    if length == Some(0) {
        return Ok(Answered { was_early });
    }
    let room = Arc::new(Semaphore::new(QUEUED_PIECES * PIECE_BYTES));
    let mut download = Download { stream, room, pace: Pace::new(client.clone()) };
    download.send_body(body, length).await?;
    // Once the task has ended, nothing would limit how long the queue waits for window.
    for _ in 0..QUEUED_PIECES {
        download.wait_for_room(PIECE_BYTES).await?.forget();
    }
    Ok(Answered { was_early })
}

struct Download {
    stream: SendStream<Bytes>,
    /// Has a permit for each byte that may still be queued.
    room: Arc<Semaphore>,
    pace: Pace,
}

/// h2 drops this once it is written, which takes both the client's window and room in the socket.
struct Piece {
    data: Bytes,
    _room: OwnedSemaphorePermit,
}

impl AsRef<[u8]> for Piece {
    fn as_ref(&self) -> &[u8] {
        &self.data
    }
}

impl Download {
    /// As in HTTP/1, a body with a declared length ends there.
    async fn send_body(&mut self, mut body: Body, mut left: Option<u64>) -> Result<(), Unfinished> {
        loop {
            let frame = poll_fn(|context| match self.stream.poll_reset(context) {
                Poll::Ready(_) => Poll::Ready(Err(Unfinished)),
                Poll::Pending => {
                    Pin::new(&mut body).poll_frame(context).map(|frame| frame.transpose().or(Err(Unfinished)))
                }
            });
            let (mut data, is_last) = match frame.await?.map(|frame| frame.into_data()) {
                Some(Ok(data)) => (data, body.is_end_stream()),
                _ if left.is_some() => return Err(Unfinished),
                None => (Bytes::new(), true),
                Some(Err(frame)) => {
                    let mut trailers = frame.into_trailers().or(Err(Unfinished))?;
                    head::translate_fields(&mut trailers);
                    return Ok(self.stream.send_trailers(trailers)?);
                }
            };
            if let Some(left) = &mut left {
                data.truncate(usize::try_from(*left).unwrap_or(usize::MAX));
                *left -= data.len() as u64;
            }
            let is_last = left.map_or(is_last, |left| left == 0);
            while data.len() > PIECE_BYTES {
                self.send_piece(data.split_to(PIECE_BYTES), false).await?;
            }
            if is_last {
                return self.send_piece(data, true).await;
            }
            if !data.is_empty() {
                self.send_piece(data, false).await?;
            }
        }
    }

    async fn send_piece(&mut self, data: Bytes, is_last: bool) -> Result<(), Unfinished> {
        let room = self.wait_for_room(data.len()).await?;
        Ok(self.stream.send_data(Bytes::from_owner(Piece { data, _room: room }), is_last)?)
    }

    async fn wait_for_room(&mut self, bytes: usize) -> Result<OwnedSemaphorePermit, Unfinished> {
        let mut room = pin!(self.room.clone().acquire_many_owned(bytes.max(MIN_PIECE_COST) as u32));
        let room = poll_fn(|context| {
            if let Poll::Ready(room) = room.as_mut().poll(context) {
                return Poll::Ready(room.or(Err(Unfinished)));
            }
            ready!(self.pace.poll_spent(context));
            Poll::Ready(Err(Unfinished))
        });
        let room = room.await?;
        self.pace.advance(bytes);
        Ok(room)
    }
}
