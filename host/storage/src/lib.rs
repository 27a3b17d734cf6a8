//! Archives, keyed by namespace and digest: the service that holds them, its garbage collector,
//! and its client.

mod archives;
mod bucket;
mod check;
mod client;
mod gc;
mod routes;
mod service;
mod superseded;
mod timeouts;
mod verify;

pub use archives::{Archives, ByteStream, stream_of, switched_off};
pub use bucket::{Location, ROOT as ARCHIVES_ROOT};
pub use client::StorageClient;
pub use gc::Collector;
pub use routes::{endpoints, routes};
pub use service::Storage;
