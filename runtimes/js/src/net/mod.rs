//! Name lookups, TCP and TLS, for `node:dns`, `node:net` and `node:tls`.

pub mod connections;
pub mod dial;
pub mod tls;
