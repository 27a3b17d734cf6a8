//! A request's body, which fails if the client sends it too slowly.

use std::{
    pin::Pin,
    sync::{Arc, atomic::Ordering::Relaxed},
    task::{Context, Poll, ready},
};

use axum::{
    BoxError,
    body::{Body, Bytes, HttpBody},
};
use http_body::{Frame, SizeHint};

use super::{
    client::Client,
    pace::{MIN_RATE, Pace},
};

/// If no more than this is left of a body that nobody wants, hyper can usually skip it and keep the connection.
const SKIPPABLE_BYTES: u64 = 8 * 1024;

struct PacedBody<B: HttpBody> {
    inner: B,
    pace: Pace,
    has_ended: bool,
}

pub(super) fn paced<B>(inner: B, client: &Arc<Client>) -> Body
where
    B: HttpBody<Data = Bytes, Error: Into<BoxError>> + Send + Unpin + 'static,
{
    let is_empty = inner.is_end_stream();
    client.is_sending.store(!is_empty, Relaxed);
    if is_empty {
        Body::empty()
    } else {
        Body::new(PacedBody { inner, pace: Pace::new(client.clone()), has_ended: false })
    }
}

impl<B: HttpBody<Data = Bytes, Error: Into<BoxError>> + Unpin> HttpBody for PacedBody<B> {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        let this = self.get_mut();
        if let Poll::Ready(frame) = Pin::new(&mut this.inner).poll_frame(context) {
            this.pace.advance(match &frame {
                Some(Ok(frame)) => frame.data_ref().map_or(0, Bytes::len),
                _ => 0,
            });
            if !this.has_ended && (frame.is_none() || this.inner.is_end_stream()) {
                this.has_ended = true;
                this.pace.client.is_sending.store(false, Relaxed);
            }
            return Poll::Ready(frame.map(|frame| frame.map_err(Into::into)));
        }
        ready!(this.pace.poll_spent(context));
        // The server will not linger for such a client.
        let client = &this.pace.client;
        client.is_sending.store(false, Relaxed);
        client.is_closing.store(true, Relaxed);
        let seconds = client.limits.timeout.as_secs();
        Poll::Ready(Some(Err(format!(
            "the client fell {seconds} s behind a rate of {MIN_RATE} bytes a second; \
             the operator sets this time with --client-timeout"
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

impl<B: HttpBody> Drop for PacedBody<B> {
    fn drop(&mut self) {
        // Hyper will close the connection, so an early answer has to tell the client not to use it again.
        if !self.has_ended && self.inner.size_hint().exact().is_none_or(|left| left > SKIPPABLE_BYTES) {
            self.pace.client.is_closing.store(true, Relaxed);
        }
    }
}
