//! Building packages with WASI builders, and the log that every kind of build keeps.

pub(crate) mod log;
mod runner;

pub use runner::BuildRunner;
pub(crate) use runner::NO_OUTPUT;
