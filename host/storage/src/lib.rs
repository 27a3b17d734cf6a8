//! Archives, keyed by namespace and digest: the service that holds them, its garbage collector,
//! and its client.

mod bucket;
mod client;
mod gc;
mod routes;
mod service;
mod verify;

use async_trait::async_trait;
pub use bucket::Location;
use bytes::Bytes;
pub use client::StorageClient;
use futures::{StreamExt, TryStreamExt, stream::BoxStream};
pub use gc::Collector;
pub use routes::{endpoints, routes};
use scission_model::{Digest, Error, Name, Result};
pub use service::Storage;
use tokio::io::AsyncRead;
use tokio_util::io::ReaderStream;

pub type ByteStream = BoxStream<'static, Result<Bytes>>;

const CHUNK_BYTES: usize = 256 * 1024;

/// The seam between storage in this process and storage over HTTP.
#[async_trait]
pub trait Archives: Send + Sync {
    /// Stores content, or renews its grace period if it is there already.
    async fn upload(&self, namespace: &Name, content: ByteStream) -> Result<Digest>;

    /// The stream ends in an error if the content does not match its digest.
    async fn download(&self, namespace: &Name, digest: Digest) -> Result<ByteStream>;

    /// Fails unless the archive is there, and renews its grace period.
    async fn renew(&self, namespace: &Name, digest: Digest) -> Result<()>;
}

pub fn stream_of(reader: impl AsyncRead + Send + 'static) -> ByteStream {
    ReaderStream::with_capacity(reader, CHUNK_BYTES).err_into().boxed()
}

/// The refusal that anything too large for a literal gets when there is no storage.
pub fn switched_off() -> Error {
    Error::over_limit(format_args!(
        "it needs storage, which is switched off on this server (--no-storage), so archives hold at most {} KiB",
        scission_model::MAX_LITERAL_BYTES / 1024
    ))
}

fn missing(namespace: &Name, digest: Digest) -> Error {
    Error::not_found(format_args!("storage has no archive {digest} in namespace {namespace}; upload it again"))
}
