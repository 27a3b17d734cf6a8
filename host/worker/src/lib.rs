//! What runs next to guests: the fetcher, the build runner and the function host. None of it
//! reads the store; each is told all that it needs.

mod build;
mod build_log;
mod bundles;
mod cache;
mod call;
mod configuration;
pub mod container;
mod entry_point;
mod fetcher;
mod function;
mod host;
mod lineage;
mod loaded;
mod logs;
mod metrics;
mod programs;
mod quote;
mod remote;
mod scratch;
mod seal;
mod service;
mod snapshots;
mod turns;

pub use build::BuildRunner;
pub use bundles::Bundles;
pub use cache::Cache;
pub use fetcher::Fetcher;
pub use function::HostedFunction;
pub use host::{Capacity, Confinement, FunctionHost};
pub use programs::Programs;
pub use remote::RemotePlatform;
use scission_model::{Error, Result};
pub use scratch::Scratch;
pub use service::{RemoteCompiler, builder_routes, compiler_routes, worker_routes};

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::internal)?
}
