//! `scission backup` and `restore`

mod layout;
mod restore;
mod save;
mod state;

pub use restore::Restore;
pub use save::Backup;
