//! Finding, packing and uploading the code that a user names, whether in files, at URLs or in an OCI registry.

mod changes;
mod choose;
mod flags;
mod gather;
mod module;
mod oci;
mod upload;

pub use changes::Watched;
pub use choose::environment_for;
pub use flags::{Code, CodeFlags};
pub use gather::{Gathered, Layout, expand, is_url};
pub use module::locate_modules;
pub use oci::Artifact;
