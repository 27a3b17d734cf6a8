//! A worker's disk: the directories that it keeps, and its temporary files.

mod directories;
mod index;
mod scratch;
mod seal;
#[cfg(test)]
mod tests;

pub use directories::Cache;
pub(crate) use index::{Lease, Priority};
pub use scratch::Scratch;
pub(crate) use scratch::Workspace;
pub(crate) use seal::Seal;
