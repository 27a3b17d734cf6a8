//! What runs next to guests: the fetcher, the build runner and the function host. None of them
//! reads the store; each is told all that it needs.

mod blocking;
mod build;
mod cache;
pub mod container;
mod fetcher;
mod function;
mod listing;
mod pod;
mod program;
mod quote;

pub use build::BuildRunner;
pub use cache::{Cache, Scratch};
pub use fetcher::Fetcher;
pub use function::{Capacity, Confinement, FunctionHost, HostedFunction};
pub use pod::{RemoteCompiler, RemotePlatform, builder_routes, compiler_routes, worker_routes};
pub use program::{Bundles, Programs};
