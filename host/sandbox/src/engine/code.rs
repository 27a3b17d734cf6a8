//! Native code, ready to link.

use std::sync::Arc;

use scission_model::Digest;
use wasmtime::{Module, component::Component};

/// Native code, mapped from its file.
#[derive(Clone)]
pub struct Code {
    pub(crate) component: Component,
    /// The initial memory of a loader that was rewritten for snapshots.
    pub(crate) base_state: Option<Module>,
    /// The shared libraries that a linked loader imports, by name.
    pub(crate) modules: Arc<[(String, Module)]>,
    /// Why a loader that asks for snapshots could not be rewritten for them.
    pub(crate) rewrite_failure: Option<String>,
    /// A digest of the source, its namespace and the engine's settings.
    pub(crate) identity: Digest,
}
