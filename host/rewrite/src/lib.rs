//! Rewriting a loader so that snapshots of it can be taken, and linking shared libraries into it.
//!
//! The loader is split into its code and a *state*: a module that holds only its memory, which the code imports.
//! A snapshot is another state for the same code, so any number of functions share one loader's native code.
//!
//! This parses users' modules, so it is apart from wasmtime, where it can be fuzzed. The parsing runs only in the
//! compiler's process. Compiled code is cached, so a change to what this writes needs a new `VERSION`.

mod assembly;
mod component;
mod glue;
mod link;
pub mod state;
mod survey;

pub use component::{SNAPSHOTS_INTERFACE, extract_base_state, rewrite_loader};
pub use glue::{CAPTURE_EXPORT, LOCATE_EXPORT};
pub use link::{is_loader_library, library_import_name, link, rewrite_library, write_part};

/// Part of the key under which compiled code is cached.
pub const VERSION: u8 = 3;
