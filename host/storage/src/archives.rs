//! The interface to storage, and the errors that both of its implementations return.

use async_trait::async_trait;
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream::BoxStream};
use scission_model::{Digest, Error, ErrorKind, Name, Result};
use tokio::io::AsyncRead;
use tokio_util::io::ReaderStream;

pub type ByteStream = BoxStream<'static, Result<Bytes>>;

const CHUNK_BYTES: usize = 256 * 1024;

/// Stores and fetches archives, either in this process or over HTTP.
#[async_trait]
pub trait Archives: Send + Sync {
    /// Stores content, or renews its grace period if it is there already.
    async fn upload(&self, namespace: &Name, content: ByteStream) -> Result<Digest>;

    /// The stream ends in an error if the content does not match its digest.
    async fn download(&self, namespace: &Name, digest: Digest) -> Result<ByteStream>;

    /// Fails unless the archive is there, and renews its grace period.
    async fn renew(&self, namespace: &Name, digest: Digest) -> Result<()>;

    /// Has storage read the whole archive. Returns the error that a download would give if it is missing or corrupt.
    async fn damage(&self, namespace: &Name, digest: Digest) -> Result<Option<Error>>;
}

pub fn stream_of(reader: impl AsyncRead + Send + 'static) -> ByteStream {
    ReaderStream::with_capacity(reader, CHUNK_BYTES).err_into().boxed()
}

/// Returns the error for an archive that is too large for a literal, on a server that has no storage.
pub fn switched_off() -> Error {
    Error::over_limit(format_args!(
        "the archive needs storage, which is switched off on this server (--no-storage), so archives hold at most {} KiB",
        scission_model::MAX_LITERAL_BYTES / 1024
    ))
}

/// Tells an archive's own damage from a failure to read it.
pub(crate) fn damage_in(read: Result<()>) -> Result<Option<Error>> {
    match read {
        Err(error) if matches!(error.kind, ErrorKind::NotFound | ErrorKind::Corrupt) => Ok(Some(error)),
        other => other.map(|()| None),
    }
}

pub(crate) fn missing(namespace: &Name, digest: Digest) -> Error {
    Error::not_found(format_args!("storage has no archive {digest} in namespace {namespace}; upload it again"))
}
