//! The body of an HTTP/2 request. The client gets more window only as the body is read.
//!
//! Data is copied out of h2 as it arrives. Otherwise each frame, however short, would keep a whole read buffer alive.

use std::{
    pin::Pin,
    sync::{Arc, atomic::Ordering::Relaxed},
    task::{Context, Poll, ready},
};

use axum::{
    BoxError,
    body::{Bytes, HttpBody},
    http::HeaderMap,
};
use futures::{FutureExt, StreamExt};
use h2::{FlowControl, Reason, RecvStream};
use http_body::{Frame, SizeHint};
use tokio::{
    io::{AsyncWriteExt, DuplexStream, duplex},
    sync::oneshot,
    time::timeout,
};
use tokio_util::io::ReaderStream;

use super::STREAM_WINDOW;
use crate::listener::{
    client::Client,
    linger::{LINGER_SILENCE, LINGER_TIME},
};

/// The most that a reader gets at once. It is a frame's default size.
const CHUNK_BYTES: usize = 16 * 1024;

/// The trailers, if there are any, or why the body is incomplete.
type Ending = Result<Option<HeaderMap>, h2::Error>;

pub(super) struct Upload {
    data: ReaderStream<DuplexStream>,
    /// This is `None` once it has been read.
    ending: Option<oneshot::Receiver<Ending>>,
    window: FlowControl,
    left: Option<u64>,
}

impl Upload {
    /// Also returns the work that fills the body. If that is dropped unfinished, the body fails.
    pub fn new(mut stream: RecvStream, length: Option<u64>, client: Arc<Client>) -> (Self, impl Future<Output = ()>) {
        let ((writer, reader), (mut sender, ending)) = (duplex(STREAM_WINDOW as usize), oneshot::channel());
        let (data, window) = (ReaderStream::with_capacity(reader, CHUNK_BYTES), stream.flow_control().clone());
        let receiving = async move {
            tokio::select! {
                biased;
                ending = copy(&mut stream, writer) => drop(sender.send(ending)),
                () = sender.closed() => discard(stream, &client).await,
            }
        };
        (Self { data, ending: Some(ending), window, left: length }, receiving)
    }
}

/// The pipe has room for the whole window, so this waits only for the client.
async fn copy(stream: &mut RecvStream, mut pipe: DuplexStream) -> Ending {
    while let Some(data) = stream.data().await {
        let _ = pipe.write_all(&data?).await;
    }
    stream.trailers().await
}

/// Resetting an upload that nobody wants is allowed, but a client that writes its whole request before it reads would
/// then report the reset, and not the answer.
async fn discard(mut stream: RecvStream, client: &Client) {
    let discarding = async {
        while client.is_sending.load(Relaxed) {
            let window = stream.flow_control();
            let _ = window.release_capacity(window.used_capacity());
            let Ok(Some(Ok(_))) = timeout(LINGER_SILENCE, stream.data()).await else { break };
        }
    };
    client.until_dismissed(timeout(LINGER_TIME, discarding)).await;
}

impl HttpBody for Upload {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        let this = self.get_mut();
        if let Some(data) = ready!(this.data.poll_next_unpin(context)?) {
            // This can fail only if the stream has closed, and then no window is needed.
            let _ = this.window.release_capacity(data.len());
            this.left = this.left.map(|left| left.saturating_sub(data.len() as u64));
            return Poll::Ready(Some(Ok(Frame::data(data))));
        }
        let Some(ending) = &mut this.ending else { return Poll::Ready(None) };
        let ending = ready!(ending.poll_unpin(context)).unwrap_or_else(|_| Err(Reason::CANCEL.into()));
        this.ending = None;
        Poll::Ready(ending?.map(|trailers| Ok(Frame::trailers(trailers))))
    }

    fn is_end_stream(&self) -> bool {
        self.left == Some(0)
    }

    fn size_hint(&self) -> SizeHint {
        self.left.map_or_else(SizeHint::default, SizeHint::with_exact)
    }
}
