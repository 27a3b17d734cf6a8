//! What the host offers to guests. Each capability is one file or folder here, and one line in `guest.rs`.

mod contract;
pub mod crypto;
pub mod diagnostics;
pub mod exchanges;
pub mod fs;
pub mod intl;
pub mod logging;
pub mod net;
pub mod replies;
mod response;
pub mod state;
pub mod stdio;
pub mod tools;
pub mod zones;

pub use contract::{Capability, Context, Core, Has, Obstacle, Output, View, ViewOf};
