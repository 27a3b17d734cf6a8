//! Compiling and running guests. This is the only crate that knows wasmtime.
//!
//! Every guest runs as a component: a preview 1 module is adapted when it is compiled.
//! Imports run one way: `program` → `snapshot` → `sandbox` → `guest` → `capability` → `limits`, `engine`.

mod abort;
mod capability;
mod ceilings;
mod engine;
mod error;
mod exports;
mod fair;
mod guest;
mod limits;
mod monotonic_clock;
mod program;
mod sandbox;
mod snapshot;
pub mod system;

pub use abort::AbortFlag;
pub use capability::{
    Output,
    exchanges::{Arrival, Chunk, Content, Event, Inbox, ReadEnd, WriteState},
    fs::{Access, FilesGrant, Mount, VolumeThreads},
    logging::RequestLog,
    net::{ConnectionPool, DownloadError, Neighbours, NetGrant, Network, download},
    replies::Reply,
    state::StateStore,
    stdio::StdioGrant,
};
pub use engine::{
    ChildCompiler, Code, CodeCache, CompileLimits, CompileOptions, CompileOrder, Compiler, Progress, SigningKey,
    Source, Tier, VerifyingKey, compile_in_this_process,
};
pub use error::{GuestError, Shortage};
pub use exports::concurrent::Abilities;
pub use fair::{FairPermit, FairQueue};
pub use guest::Grants;
pub use limits::{
    CpuAccount, CpuScheduler, CpuShare, DiskQuota, Governor, Limits, MemoryBudget, MemoryLimit, Reclaim, Stage,
    size_of_tree,
};
pub use program::{BuilderProgram, Instance, Linkage, ReceivedRequest, ServerProgram};
pub use sandbox::{Sandbox, Setup};
pub use scission_rewrite::write_part;
pub use snapshot::{Capture, Image, Snapshot};
