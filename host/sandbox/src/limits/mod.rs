//! What bounds a guest's use of CPU, memory and disk, alone and together with others.

mod clock;
mod disk;
mod governor;
mod memory;
mod per_guest;

pub(crate) use clock::Clock;
pub use clock::CpuShare;
pub(crate) use disk::ENTRY_BYTES;
pub use disk::{DiskQuota, size_of_tree};
pub use governor::Governor;
pub(crate) use governor::governed;
pub(crate) use memory::Limiter;
pub use memory::{MemoryBudget, MemoryLimit, Reclaim};
pub use per_guest::Limits;
