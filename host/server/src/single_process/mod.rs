//! `scission serve`: every service in this process, joined by direct calls.

mod diagnosis;
mod flags;
mod seams;
mod start;
mod volumes;

pub use flags::{Addresses, Serve};
pub use start::Server;
