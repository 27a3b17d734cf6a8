//! Reads and discards what a client still sends once it has been answered.

use std::time::Duration;

use tokio::{
    io::{AsyncRead, AsyncReadExt},
    time::timeout,
};

/// The longest that input is read and discarded, and the longest silence within that time.
pub(super) const LINGER_TIME: Duration = Duration::from_secs(30);
pub(super) const LINGER_SILENCE: Duration = Duration::from_secs(5);

/// Closing with unread input resets the connection. A client that writes its whole request before it reads would then
/// see a broken pipe, and never the answer.
pub(super) async fn discard_input(mut stream: impl AsyncRead + Unpin) {
    let mut buffer = vec![0_u8; 16 * 1024];
    let discarding = async { while let Ok(Ok(1..)) = timeout(LINGER_SILENCE, stream.read(&mut buffer)).await {} };
    let _ = timeout(LINGER_TIME, discarding).await;
}
