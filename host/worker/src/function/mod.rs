//! Serving WASI functions: the revisions on this worker, their instances, and the requests to them.

mod call;
mod check;
mod code;
pub(crate) mod concurrency;
mod configuration;
mod declared_length;
mod entry_point;
mod host;
mod hosted;
mod instance;
mod instances;
pub(crate) mod invocation;
pub(crate) mod logs;
mod metrics;
mod outgoing;
mod pool;
mod resources;
mod room;
mod share;
mod shared;
mod shared_task;
mod sharing;
mod snapshots;
mod starting;
mod state;
pub(crate) mod state_api;
pub(crate) mod time_limit;
mod work;

pub use host::FunctionHost;
pub use hosted::HostedFunction;
pub use resources::Confinement;
pub use room::Capacity;
