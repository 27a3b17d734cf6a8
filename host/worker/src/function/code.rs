//! A revision's code on this worker: its unpacked package, and the program that runs it. Both are loaded on first use.

use std::{path::PathBuf, sync::Arc};

use parking_lot::Mutex;
use scission_archive::open_dir;
use scission_model::{Error, Name, Result, Revision};
use scission_sandbox::{ServerProgram, Source};
use tokio::task::JoinHandle;
use tokio_util::task::AbortOnDropHandle;

use super::entry_point::choose_module;
use crate::{
    cache::{Lease, Priority},
    program::{Libraries, ProgramHandle, Programs},
};

/// Where a function sees its package.
pub(super) const PACKAGE_PATH: &str = "/userfunc/deployarchive";

#[derive(Clone)]
pub struct LoadedCode {
    pub program: Arc<ProgramHandle<ServerProgram>>,
    pub package: Lease,
}

pub struct FunctionCode {
    pub package: PathBuf,
    loaded: tokio::sync::Mutex<Option<LoadedCode>>,
    /// The task that replaces a quick compile with optimised code. It is cancelled with the function.
    optimizing: Mutex<Option<AbortOnDropHandle<()>>>,
}

impl FunctionCode {
    pub fn new(package: PathBuf) -> Self {
        Self { package, loaded: tokio::sync::Mutex::default(), optimizing: Mutex::default() }
    }

    /// Returns the code if that takes no waiting.
    pub fn get_loaded(&self) -> Option<LoadedCode> {
        self.loaded.try_lock().ok()?.clone()
    }

    /// Loads the code unless it is loaded. `on_load` runs just before that. If the program is a quick compile,
    /// `optimize` must start the task that calls `replace`.
    pub async fn get(
        &self,
        programs: &Programs,
        revision: &Revision,
        on_load: impl FnOnce(),
        optimize: impl FnOnce(Source) -> JoinHandle<()>,
    ) -> Result<LoadedCode> {
        let mut loaded = self.loaded.lock().await;
        if let Some(code) = &*loaded {
            return Ok(code.clone());
        }
        on_load();
        let fetch = |into: PathBuf| async move {
            programs.fetcher.fetch_deployment(revision).await?.unpack(open_dir(&into)?).await
        };
        let package = programs.cache.provide(&self.package, Priority::Normal, fetch).await?;
        let program = match &revision.spec.runtime {
            Some(runtime) => match Libraries::of(revision.namespace(), &self.package, PACKAGE_PATH).await? {
                Some(libraries) => programs.linked_runtime(revision.namespace(), runtime, libraries).await?,
                None => programs.runtime(revision.namespace(), runtime).await?,
            },
            None => {
                let module = choose_module(&self.package, revision.spec.function_spec.entry_point())?;
                let (program, to_optimize) = programs.module(revision.namespace(), &self.package, &module).await?;
                *self.optimizing.lock() = to_optimize.map(optimize).map(AbortOnDropHandle::new);
                program
            }
        };
        if let Some(signature) = &revision.spec.function_spec.signature {
            check_signature(signature, &program.get()?.signatures)?;
        }
        Ok(loaded.insert(LoadedCode { program: Arc::new(program), package }).clone())
    }

    /// Requests in flight finish on the old program, and none of its instances is used again.
    pub async fn replace(&self, program: ProgramHandle<ServerProgram>) {
        if let Some(code) = &mut *self.loaded.lock().await {
            std::mem::replace(&mut code.program, Arc::new(program)).supersede();
        }
    }

    pub fn is_optimizing(&self) -> bool {
        self.optimizing.lock().as_ref().is_some_and(|task| !task.is_finished())
    }

    pub fn is_unloaded(&self) -> bool {
        self.loaded.try_lock().is_ok_and(|code| code.is_none())
    }

    /// Frees the code if no instance uses it. Then, if it is unloaded, calls `on_unloaded` before it can load again.
    pub fn unload_if_unused(&self, on_unloaded: impl FnOnce()) {
        let Ok(mut code) = self.loaded.try_lock() else { return };
        code.take_if(|code| Arc::strong_count(&code.program) == 1);
        if code.is_none() {
            on_unloaded();
        }
    }
}

/// A loader would ignore a signature that it does not know.
fn check_signature(signature: &Name, known: &[Name]) -> Result<()> {
    if known.contains(signature) {
        return Ok(());
    }
    let fix = match known {
        [] => "remove it with --signature ''".into(),
        _ => format!("choose from: {}", known.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")),
    };
    Err(Error::invalid(format_args!("the environment has no signature \"{signature}\"; {fix}")))
}
