//! What bounds a guest's use of CPU, memory and disk, alone and together with others.

mod budget;
mod charge;
mod clock;
mod cpu;
mod disk;
mod governor;
mod image;
mod memory;
mod per_guest;
mod slow_work;

pub use budget::{MemoryBudget, Reclaim};
pub use charge::Charge;
pub(crate) use clock::Clock;
pub use clock::CpuShare;
pub(crate) use cpu::governed;
pub use cpu::{CpuAccount, CpuScheduler, Stage};
pub(crate) use disk::ENTRY_BYTES;
pub use disk::{DiskQuota, size_of_tree};
pub use governor::Governor;
pub(crate) use image::Images;
pub(crate) use memory::Limiter;
pub use memory::MemoryLimit;
pub use per_guest::Limits;
pub(crate) use slow_work::SlowWork;
