//! `scission serve`: every service in this process, joined by direct calls.

mod diagnosis;
mod flags;
mod memory_directory;
mod seams;
mod secrets_keys;
mod start;
mod volumes;

pub use flags::{Addresses, Serve};
pub use start::Server;
