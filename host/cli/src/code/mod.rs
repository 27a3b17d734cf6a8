//! Finding, packing and uploading the code that a user names, whether in files, at URLs or in an OCI registry.

mod changes;
mod choose;
mod dotenv;
mod flags;
mod gather;
mod module;
mod oci;
mod select;
mod upload;

pub use changes::Watched;
pub use choose::environment_for;
pub use dotenv::{DOTENV_FILE, dotenv_warning, read_dotenv};
pub use flags::{Code, CodeFlags};
pub use gather::{Gathered, Layout, expand, expand_all, is_url};
pub use module::locate_modules;
pub use oci::Artifact;
pub use select::{Omissions, Selection};
