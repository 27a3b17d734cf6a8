//! The two directions of a connected socket, as `wasi:io` streams.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};

use bytes::{Buf, Bytes, BytesMut};
use futures::FutureExt;
use rustix::net::Shutdown;
use tokio::{
    io::AsyncReadExt,
    net::{
        TcpStream,
        tcp::{OwnedReadHalf, OwnedWriteHalf},
    },
    task::unconstrained,
};
use wasmtime_wasi::{
    p2::{InputStream, OutputStream, Pollable, StreamError, StreamResult},
    runtime::{AbortOnDropJoinHandle, spawn},
};

pub(super) const READ_BYTES: usize = 32 << 10;
pub(super) const WRITE_BYTES: usize = 64 << 10;

/// What a socket and its streams share.
pub(super) struct Link {
    half: OwnedWriteHalf,
    /// Set while a task sends the rest of a write.
    is_flushing: AtomicBool,
    is_sending_shut: AtomicBool,
    is_receiving_shut: AtomicBool,
}

impl Link {
    pub fn new(stream: TcpStream) -> (Arc<Self>, Receiver) {
        let (read_half, half) = stream.into_split();
        let [is_flushing, is_sending_shut, is_receiving_shut] = [false; 3].map(AtomicBool::new);
        let link = Arc::new(Self { half, is_flushing, is_sending_shut, is_receiving_shut });
        (link.clone(), Receiver { half: read_half, link, buffer: BytesMut::new(), end: None })
    }

    pub fn stream(&self) -> &TcpStream {
        self.half.as_ref()
    }

    pub fn shut_receiving(&self) {
        self.is_receiving_shut.store(true, SeqCst);
    }

    /// Tells the peer, once all that was written has been sent.
    pub fn shut_sending(&self) {
        self.is_sending_shut.store(true, SeqCst);
        if !self.is_flushing.load(SeqCst) {
            let _ = rustix::net::shutdown(self.stream(), Shutdown::Write);
        }
    }

    /// Sends what the system will take at once.
    fn send_some(&self, bytes: &mut Bytes) -> io::Result<()> {
        match self.half.try_write(bytes) {
            Ok(sent) => bytes.advance(sent),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    async fn flush(self: Arc<Self>, mut bytes: Bytes) -> io::Result<()> {
        while !bytes.is_empty() {
            self.half.writable().await?;
            self.send_some(&mut bytes)?;
        }
        self.is_flushing.store(false, SeqCst);
        if self.is_sending_shut.load(SeqCst) {
            self.shut_sending();
        }
        Ok(())
    }
}

fn stream_error(error: io::Error) -> StreamError {
    match error.kind() {
        io::ErrorKind::BrokenPipe => StreamError::Closed,
        _ => StreamError::LastOperationFailed(error.into()),
    }
}

pub(super) struct Receiver {
    half: OwnedReadHalf,
    link: Arc<Link>,
    buffer: BytesMut,
    end: Option<StreamError>,
}

#[async_trait::async_trait]
impl Pollable for Receiver {
    async fn ready(&mut self) {
        self.fill().await;
    }
}

impl Receiver {
    /// Reads ahead, because the system's own word that a socket is readable can be out of date.
    async fn fill(&mut self) {
        if self.link.is_receiving_shut.load(SeqCst) {
            (self.buffer, self.end) = (BytesMut::new(), Some(StreamError::Closed));
        }
        if self.buffer.is_empty() && self.end.is_none() {
            self.buffer.reserve(READ_BYTES);
            // A guest that only asks whether there is input must get a true answer, whatever is left of the task's turn.
            self.end = match unconstrained(self.half.read_buf(&mut self.buffer)).await {
                Ok(0) => Some(StreamError::Closed),
                Ok(_) => None,
                Err(error) => Some(stream_error(error)),
            };
        }
    }
}

#[async_trait::async_trait]
impl InputStream for Receiver {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        self.fill().now_or_never();
        match &mut self.end {
            Some(end) => Err(std::mem::replace(end, StreamError::Closed)),
            None => Ok(self.buffer.split_to(size.min(self.buffer.len())).freeze()),
        }
    }
}

pub(super) struct Sender {
    link: Arc<Link>,
    flushing: Option<AbortOnDropJoinHandle<io::Result<()>>>,
    end: Option<StreamError>,
}

impl Sender {
    pub fn new(link: Arc<Link>) -> Self {
        Self { link, flushing: None, end: None }
    }

    async fn finish_flushing(&mut self) {
        if let Some(flushing) = &mut self.flushing {
            self.end = unconstrained(flushing).await.err().map(stream_error);
            self.flushing = None;
        }
    }
}

#[async_trait::async_trait]
impl Pollable for Sender {
    async fn ready(&mut self) {
        self.finish_flushing().await;
    }
}

#[async_trait::async_trait]
impl OutputStream for Sender {
    fn check_write(&mut self) -> StreamResult<usize> {
        self.finish_flushing().now_or_never();
        match &mut self.end {
            Some(end) => Err(std::mem::replace(end, StreamError::Closed)),
            None if self.flushing.is_some() => Ok(0),
            None if self.link.is_sending_shut.load(SeqCst) => Err(StreamError::Closed),
            None => Ok(WRITE_BYTES),
        }
    }

    fn write(&mut self, mut bytes: Bytes) -> StreamResult<()> {
        if bytes.len() > self.check_write()? {
            return Err(StreamError::trap("a write was longer than check-write allowed"));
        }
        if bytes.is_empty() {
            return Ok(());
        }
        self.link.send_some(&mut bytes).map_err(stream_error).inspect_err(|_| self.end = Some(StreamError::Closed))?;
        if !bytes.is_empty() {
            self.link.is_flushing.store(true, SeqCst);
            self.flushing = Some(spawn(self.link.clone().flush(bytes)));
        }
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        self.check_write().map(drop)
    }

    /// The guest takes what it has written for sent.
    async fn cancel(&mut self) {
        self.finish_flushing().await;
    }
}
