//! What Scission's HTTP services and their callers share: access control, error responses,
//! the client, and the traits through which one service reaches another.

mod access;
mod audit;
mod client;
mod durable;
mod durations;
mod endpoints;
mod extract;
mod headers;
mod keyspace;
mod listener;
mod proxy;
mod relay;
mod seams;
mod status;
mod stream_timer;
mod throttle;

pub use access::{Access, Action, AdminToken, Caller, Identity, Verb, bearer_token, random_token};
pub use audit::{AuditEntry, AuditLog, BACKUP_PATH, audited};
pub use client::{Client, Transport, json_lines, retrying, transport_error};
pub use durable::{Keys, Queues};
pub use durations::Durations;
pub use endpoints::{Endpoints, Operation, openapi};
pub use extract::{JsonBody, Path, Query};
pub use headers::{CALLER_HEADER, QUEUED_HEADER, TOKEN_HEADER, is_replayed, strip_relay_headers};
pub use keyspace::{Keyspace, PageRequest, WriteOptions};
pub use listener::{ClientLimits, Listener, Tls};
pub use proxy::{Proxy, RelayError, is_websocket, mark_as_websocket};
pub use relay::{Relay, receiving_relayed};
pub use seams::{Backend, Backends, Builders, Installation, Logs, Platform, RouteKeys, Routers, Watched, Workers};
pub use status::{ApiError, ApiResult, json_lines_response};
pub use stream_timer::StreamTimer;
pub use throttle::Throttle;

/// Chooses the cryptography that every TLS client in the process uses.
pub fn install_tls_provider() {
    // An error means that it is installed already.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
}
