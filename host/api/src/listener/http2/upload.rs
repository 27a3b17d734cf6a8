//! The body of an HTTP/2 request. The client gets more window only as the body is read.

use std::{
    pin::Pin,
    task::{Context, Poll, ready},
};

use axum::body::{Bytes, HttpBody};
use h2::RecvStream;
use http_body::{Frame, SizeHint};
use tokio::sync::oneshot;

pub(super) struct Upload {
    /// The stream, and where it goes if the body is dropped before its end.
    open: Option<(RecvStream, oneshot::Sender<RecvStream>)>,
    left: Option<u64>,
}

impl Upload {
    /// Also returns a receiver, which gets the stream back if some of it is left unread.
    pub fn new(stream: RecvStream, length: Option<u64>) -> (Self, oneshot::Receiver<RecvStream>) {
        let (sender, unread) = oneshot::channel();
        (Self { open: Some((stream, sender)), left: length }, unread)
    }
}

impl HttpBody for Upload {
    type Data = Bytes;
    type Error = h2::Error;

    fn poll_frame(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, h2::Error>>> {
        let this = self.get_mut();
        let Some((stream, _)) = &mut this.open else { return Poll::Ready(None) };
        while let Some(data) = ready!(stream.poll_data(context)?) {
            stream.flow_control().release_capacity(data.len())?;
            this.left = this.left.map(|left| left.saturating_sub(data.len() as u64));
            // HTTP/1 has no empty chunks, and a reader could take one for the end.
            if !data.is_empty() {
                return Poll::Ready(Some(Ok(Frame::data(data))));
            }
        }
        let trailers = ready!(stream.poll_trailers(context))?;
        this.open = None;
        Poll::Ready(trailers.map(|trailers| Ok(Frame::trailers(trailers))))
    }

    fn is_end_stream(&self) -> bool {
        self.open.as_ref().is_none_or(|(stream, _)| stream.is_end_stream())
    }

    fn size_hint(&self) -> SizeHint {
        self.left.map_or_else(SizeHint::default, SizeHint::with_exact)
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        if let Some((stream, sender)) = self.open.take() {
            let _ = sender.send(stream);
        }
    }
}
