//! What is asked of a compiler, wherever it runs.

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use scission_model::{Digest, Name, Result};
use serde::{Deserialize, Serialize};

use super::{progress::Progress, settings::Tier};

/// A module or component to compile.
#[derive(Clone)]
pub struct Source {
    /// `None` for a built-in module, whose code all namespaces share.
    pub namespace: Option<Name>,
    pub path: PathBuf,
    pub digest: Digest,
    pub options: CompileOptions,
    pub progress: Option<Progress>,
}

/// These travel unchanged to the compiler's pod, as a query, and to the child process.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CompileOptions {
    pub tier: Tier,
    /// Nothing waits for this compile, so it runs at the lowest priority.
    pub background: bool,
}

impl Source {
    pub fn at_tier(mut self, tier: Tier) -> Self {
        self.options.tier = tier;
        self
    }
}

/// Compiles in a child process or, on Kubernetes, in a pod where no guest runs.
#[async_trait]
pub trait Compiler: Send + Sync {
    /// Writes native code, and returns the signature over it and `identity`.
    async fn compile(&self, source: &Source, identity: Digest, portable: bool, output: &Path) -> Result<Vec<u8>>;
}
