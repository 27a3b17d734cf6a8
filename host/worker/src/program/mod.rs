//! Loaders, builders and packages' own modules: fetched, unpacked and compiled once.

mod bundles;
mod libraries;
mod loading;
mod source;
mod table;

pub use bundles::Bundles;
pub(crate) use libraries::Libraries;
pub use loading::Programs;
pub(crate) use table::ProgramHandle;
