//! A client's TCP connection, on which writing fails if the client reads too slowly.

use std::{
    io::{self, IoSlice},
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::{TcpListener, TcpStream},
    sync::OwnedSemaphorePermit,
};

use super::{callers::CallerSlot, client::Client, pace::Pace};

/// Linux buffers megabytes for a connection, and wakes the writer only when a third of them are gone, so a slow reader
/// would look like a stalled one. Connections inherit this limit from their listener.
#[cfg(target_os = "linux")]
pub(super) fn limit_unsent_bytes(listener: &TcpListener) {
    let _ = socket2::SockRef::from(listener).set_tcp_notsent_lowat(64 * 1024);
}

#[cfg(not(target_os = "linux"))]
pub(super) fn limit_unsent_bytes(_: &TcpListener) {}

pub(super) struct Socket {
    stream: TcpStream,
    pace: Pace,
    /// The slots are held here so that a connection still counts after it has become a WebSocket.
    _slots: (OwnedSemaphorePermit, Option<CallerSlot>),
}

impl Socket {
    pub fn new(stream: TcpStream, client: Arc<Client>, slots: (OwnedSemaphorePermit, Option<CallerSlot>)) -> Self {
        let _ = stream.set_nodelay(true);
        Self { stream, pace: Pace::new(client), _slots: slots }
    }

    fn paced(&mut self, context: &mut Context<'_>, written: Poll<io::Result<usize>>) -> Poll<io::Result<usize>> {
        match written {
            Poll::Ready(Ok(bytes)) => self.pace.advance(bytes),
            Poll::Pending if !self.pace.client.limits.is_internal => {
                ready!(self.pace.poll_spent(context));
                // After an ordinary close, the kernel would keep trying to deliver what it has buffered.
                let _ = self.stream.set_zero_linger();
                return Poll::Ready(Err(io::ErrorKind::TimedOut.into()));
            }
            _ => {}
        }
        written
    }
}

impl AsyncRead for Socket {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.get_mut().stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let this = self.get_mut();
        let written = Pin::new(&mut this.stream).poll_write(context, bytes);
        this.paced(context, written)
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let this = self.get_mut();
        let written = Pin::new(&mut this.stream).poll_write_vectored(context, slices);
        this.paced(context, written)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.get_mut().stream).poll_flush(context)
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.get_mut().stream).poll_shutdown(context)
    }
}
