//! How workers, builders and the compiler talk to the rest of the platform when each is a pod.

mod compiler;
mod platform;
mod routes;

pub use compiler::{RemoteCompiler, compiler_routes};
pub use platform::RemotePlatform;
pub use routes::{builder_routes, worker_routes};
