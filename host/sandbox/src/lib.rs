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
mod memory;
mod output;
mod registry;
mod replies;
mod server;
mod sockets;
mod spare;
pub mod system;
mod tools;
mod wit;

pub use builder::BuilderProgram;
pub use clock::CpuShare;
pub use code_cache::{Code, CodeCache, Compiler, SigningKey, Source, VerifyingKey};
pub use compiler::{ChildCompiler, CompileLimits, compile_in_this_process};
pub use disk::{DiskQuota, size_of_tree};
pub use egress::{Neighbours, Network};
pub use engine::{Sandbox, Tier};
pub use error::{GuestError, Shortage};
pub use fair::{FairQueue, Turn};
pub use governor::Governor;
pub use guest::{Mount, Setup};
pub use memory::{MemoryBudget, MemoryLimit, Reclaim};
pub use output::Output;
pub use server::{Instance, Reply, ServerProgram};
