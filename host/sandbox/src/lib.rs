//! Compiling and running guests. This is the only crate that knows wasmtime.
//!
//! Every guest runs as a component: a preview 1 module is adapted when it is compiled.

mod builder;
mod cgi;
mod clock;
mod code_cache;
mod compiler;
mod disk;
mod egress;
mod engine;
mod error;
mod fair;
mod files;
mod governor;
mod guest;
mod guest_clock;
mod instance;
mod memory;
mod mounts;
mod output;
mod progress;
mod registry;
mod replies;
mod requests;
mod server;
mod snapshot;
mod sockets;
mod spare;
pub mod system;
mod tools;
mod wit;

pub use builder::BuilderProgram;
pub use clock::CpuShare;
pub use code_cache::{Code, CodeCache, Compiler, SigningKey, Source, VerifyingKey};
pub use compiler::{ChildCompiler, CompileLimits, CompileOrder, compile_in_this_process};
pub use disk::{DiskQuota, size_of_tree};
pub use egress::{Neighbours, Network};
pub use engine::{Sandbox, Tier};
pub use error::{GuestError, Shortage};
pub use fair::{FairQueue, Turn};
pub use governor::Governor;
pub use guest::Setup;
pub use instance::{Instance, Reply};
pub use memory::{MemoryBudget, MemoryLimit, Reclaim};
pub use mounts::{Access, Mount};
pub use output::Output;
pub use progress::Progress;
pub use requests::Arrived;
pub use server::ServerProgram;
pub use snapshot::{Image, Snapshot};
