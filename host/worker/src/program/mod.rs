//! Loaders, builders and packages' own modules: fetched, unpacked and compiled once.

mod bundles;
mod loading;
mod table;

pub use bundles::Bundles;
pub use loading::Programs;
pub(crate) use table::ProgramHandle;
