//! `scission backup` and `restore`

mod layout;
mod restore;
mod save;

pub use restore::Restore;
pub use save::Backup;
