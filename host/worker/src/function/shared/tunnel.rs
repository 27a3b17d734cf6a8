//! Carries a WebSocket's bytes between its peer and its guest.

use std::{future::poll_fn, io, mem::MaybeUninit, pin::Pin, task::ready, time::Duration};

use bytes::Bytes;
use futures::SinkExt;
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use scission_api::StreamTimer;
use scission_model::{Fault, FaultKind, MIB};
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf},
    time::timeout,
};

use super::{
    exchange::{Exchange, InputSender},
    frames::{CloseCode, FrameScanner},
};

const READ_BYTES: usize = 32 * 1024;
/// How long the peer has to take the close frame and hang up. Closing with input unread could lose that frame.
const CLOSING_TIME: Duration = Duration::from_secs(2);

pub struct Tunnel<'a> {
    pub exchange: &'a Exchange,
    pub timer: &'a StreamTimer,
    pub max_message_bytes: u64,
}

enum End {
    /// The guest has closed the connection.
    Finished,
    /// The guest has failed, or the exchange has been cancelled.
    Failed,
    Disconnected,
    Cancelled(CloseCode, Result<(), Fault>),
}

impl Tunnel<'_> {
    /// Returns when the connection has closed. If `dismissed` comes first, that ends the exchange with its outcome.
    pub async fn carry(&self, peer: Upgraded, input: InputSender, dismissed: impl Future<Output = Result<(), Fault>>) {
        let (mut reader, mut writer) = tokio::io::split(TokioIo::new(peer));
        let mut sent = FrameScanner::default();
        let failed = async { self.exchange.outcome().await.err() };
        let end = tokio::select! {
            biased;
            sending = self.send(&mut writer, &mut sent) => sending.unwrap_or(End::Disconnected),
            Some(end) = self.receive(&mut reader, input) => end,
            Some(_) = failed => End::Failed,
            outcome = dismissed => End::Cancelled(CloseCode::GoingAway, outcome),
        };
        let code = match end {
            End::Finished => None,
            End::Failed => Some(CloseCode::Failed),
            End::Disconnected => return self.exchange.abandon(),
            End::Cancelled(code, outcome) => {
                self.exchange.cancel(outcome);
                Some(code)
            }
        };
        let close = async {
            if let Some(code) = code.filter(|_| sent.may_close()) {
                writer.write_all(&code.frame()).await?;
            }
            writer.shutdown().await?;
            while !read(&mut reader).await?.is_empty() {}
            io::Result::Ok(())
        };
        let _ = timeout(CLOSING_TIME, close).await;
    }

    async fn send(&self, peer: &mut (impl AsyncWrite + Unpin), sent: &mut FrameScanner) -> io::Result<End> {
        while let Some(output) = poll_fn(|context| self.exchange.poll_output(context)).await {
            let Ok(mut bytes) = output else { return Ok(End::Failed) };
            while !bytes.is_empty() {
                let written = peer.write(&bytes).await?;
                if written == 0 {
                    return Ok(End::Disconnected);
                }
                sent.scan(&bytes.split_to(written));
                self.timer.note_activity();
            }
            peer.flush().await?;
        }
        Ok(End::Finished)
    }

    /// Returns `None` once there is no more to receive, since the guest may still have something to send.
    async fn receive(&self, peer: &mut (impl AsyncRead + Unpin), mut input: InputSender) -> Option<End> {
        let mut received = FrameScanner::default();
        loop {
            let Ok(bytes) = read(peer).await else { return Some(End::Disconnected) };
            if bytes.is_empty() {
                return None;
            }
            self.timer.note_activity();
            received.scan(&bytes);
            if received.largest_message > self.max_message_bytes {
                let cause = format_args!(
                    "a WebSocket message was larger than {} MiB, an eighth of the memory limit; raise it with --maxmemory",
                    self.max_message_bytes as f64 / MIB as f64
                );
                return Some(End::Cancelled(CloseCode::TooLarge, Err(Fault::new(FaultKind::BodyTooLarge, cause))));
            }
            input.send(Ok(bytes)).await.ok()?;
        }
    }
}

/// Holds no buffer while it waits, so an idle connection costs little. The result is empty at the end of the input.
async fn read(peer: &mut (impl AsyncRead + Unpin)) -> io::Result<Bytes> {
    poll_fn(|context| {
        let mut space = [MaybeUninit::uninit(); READ_BYTES];
        let mut buffer = ReadBuf::uninit(&mut space);
        ready!(Pin::new(&mut *peer).poll_read(context, &mut buffer))?;
        Ok(Bytes::copy_from_slice(buffer.filled())).into()
    })
    .await
}
