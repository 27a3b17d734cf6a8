//! Archives, keyed by namespace and digest: the service that holds them, its garbage collector,
//! and its client.

mod archives;
mod bucket;
mod client;
mod gc;
mod routes;
mod service;
mod verify;

pub use archives::{Archives, ByteStream, stream_of, switched_off};
pub use bucket::Location;
pub use client::StorageClient;
pub use gc::Collector;
pub use routes::{endpoints, routes};
pub use service::Storage;
