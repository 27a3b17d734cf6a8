//! Reading from a broker. Every read has a bound on its size and on its wait.

use std::time::Duration;

use scission_model::{Error, Result};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, BufReader},
    time::timeout,
};

/// A live broker answers a ping, or sends a heartbeat, at least twice in this time.
const MAX_SILENCE: Duration = Duration::from_secs(15);

pub(super) struct Source<R>(BufReader<R>);

impl<R: AsyncRead + Unpin> Source<R> {
    pub(super) fn new(reader: R) -> Self {
        Self(BufReader::new(reader))
    }

    /// Passes the next `length` bytes to `sink`, in pieces.
    pub(super) async fn pour(&mut self, mut length: usize, mut sink: impl FnMut(&[u8])) -> Result<()> {
        while length > 0 {
            let available = self.available().await?;
            let taken = available.len().min(length);
            sink(&available[..taken]);
            self.0.consume(taken);
            length -= taken;
        }
        Ok(())
    }

    pub(super) async fn skip(&mut self, length: usize) -> Result<()> {
        self.pour(length, |_| ()).await
    }

    /// Returns at most `kept` of the next `length` bytes, and skips the rest.
    pub(super) async fn start_of(&mut self, length: usize, kept: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.pour(length.min(kept), |piece| bytes.extend_from_slice(piece)).await?;
        self.skip(length.saturating_sub(kept)).await?;
        Ok(bytes)
    }

    /// Returns the next line with its ending, or `None` if it is longer than `limit`.
    pub(super) async fn line(&mut self, limit: usize) -> Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        while !line.ends_with(b"\n") {
            let available = self.available().await?;
            let taken = available.iter().position(|&byte| byte == b'\n').map_or(available.len(), |end| end + 1);
            line.extend_from_slice(&available[..taken]);
            self.0.consume(taken);
            if line.len() > limit {
                return Ok(None);
            }
        }
        Ok(Some(line))
    }

    async fn available(&mut self) -> Result<&[u8]> {
        match timeout(MAX_SILENCE, self.0.fill_buf()).await {
            Ok(Ok([])) => Err(Error::unavailable("the connection was closed")),
            Ok(Ok(bytes)) => Ok(bytes),
            Ok(Err(error)) => Err(Error::unavailable(format_args!("the connection failed: {error}"))),
            Err(_) => Err(Error::unavailable(format_args!("nothing came for {MAX_SILENCE:?}, not even a heartbeat"))),
        }
    }
}
