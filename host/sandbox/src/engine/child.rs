//! Running the compiler in a child process, with limits on its time and memory, since Cranelift cannot be interrupted.

use std::{
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use async_trait::async_trait;
use scission_model::{Digest, Error, Hasher, Name, Result, text::truncate};
use serde::{Deserialize, Serialize};
use tokio::process::Command;

use super::{
    compiler::{CompileOptions, Compiler, Source},
    progress,
    signing::SigningKey,
};
use crate::fair::FairQueue;

/// Each compile uses every core; a second lets one namespace's small module pass another's large one.
const AT_ONCE: usize = 2;
/// What the child prints when it gets no memory for its heap, or for a thread's stack.
const OUT_OF_MEMORY: [&str; 2] = ["memory allocation of", "ThreadPoolBuildError"];
const MAX_MESSAGE_BYTES: usize = 1000;

#[derive(Debug, Clone, Copy)]
pub struct CompileLimits {
    pub seconds: u32,
    pub memory_mib: u64,
}

impl CompileLimits {
    pub const DEFAULT: Self = Self { seconds: 300, memory_mib: 4096 };
}

/// The child's instructions, passed as one JSON argument.
#[derive(Clone, Serialize, Deserialize)]
pub struct CompileOrder {
    pub(crate) options: CompileOptions,
    pub(crate) memory_mib: u64,
    /// The code must run on any CPU of this architecture.
    pub(crate) portable: bool,
    pub(crate) prints_progress: bool,
}

impl std::str::FromStr for CompileOrder {
    type Err = serde_json::Error;

    fn from_str(json: &str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }
}

/// Runs a command that calls `compile_in_this_process` with the three arguments that follow it.
pub struct ChildCompiler {
    program: PathBuf,
    arguments: &'static [&'static str],
    variables: &'static [(&'static str, &'static str)],
    key: SigningKey,
    limits: CompileLimits,
    queue: FairQueue,
    /// Background compiles queue apart, so that no compile that someone waits for is behind one.
    background_queue: FairQueue,
}

impl ChildCompiler {
    pub fn new(
        program: PathBuf,
        arguments: &'static [&'static str],
        variables: &'static [(&'static str, &'static str)],
        key: SigningKey,
        limits: CompileLimits,
    ) -> Self {
        Self {
            program,
            arguments,
            variables,
            key,
            limits,
            queue: FairQueue::new(AT_ONCE, 1),
            background_queue: FairQueue::new(1, 1),
        }
    }
}

#[async_trait]
impl Compiler for ChildCompiler {
    async fn compile(&self, source: &Source, identity: Digest, portable: bool, output: &Path) -> Result<Vec<u8>> {
        let queue = if source.options.background { &self.background_queue } else { &self.queue };
        // Each built-in module queues as if it were a namespace.
        let _permit = queue
            .acquire(&source.namespace.clone().unwrap_or_else(|| Name::least().with_suffix(&source.digest.short())))
            .await;
        let CompileLimits { seconds, memory_mib } =
            if source.namespace.is_some() { self.limits } else { CompileLimits::DEFAULT };
        let (options, prints_progress) = (source.options, source.progress.is_some());
        let order = serde_json::to_string(&CompileOrder { options, memory_mib, portable, prints_progress })?;
        let mut command = Command::new(&self.program);
        command.args(self.arguments).arg(&source.path).arg(output).arg(order);
        command.env_clear().envs(self.variables.iter().copied()).kill_on_drop(true);
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let following = progress::follow(child.stdout.take(), source.progress.as_ref());
        let finished = async { tokio::join!(child.wait_with_output(), following).0 };
        let too_costly = |limit: String| {
            Error::over_limit(format_args!("compiling the module takes more than {limit}; make the module smaller"))
        };
        let finished = tokio::time::timeout(Duration::from_secs(seconds.into()), finished).await;
        let finished = finished.map_err(|_| too_costly(format!("{seconds} s (--compile-timeout)")))??;

        let mut message = String::from_utf8_lossy(&finished.stderr).trim().to_owned();
        truncate(&mut message, MAX_MESSAGE_BYTES);
        match finished.status.code() {
            Some(0) => {}
            _ if OUT_OF_MEMORY.iter().any(|sign| message.contains(sign)) => {
                return Err(too_costly(format!("{memory_mib} MiB of memory (--compile-memory-mib)")));
            }
            Some(_) => return Err(Error::invalid(message.trim_start_matches("error: "))),
            None => return Err(Error::unavailable(format_args!("the compiler was stopped ({})", finished.status))),
        }
        let code = std::fs::File::open(output)?;
        let digest = tokio::task::spawn_blocking(move || code.sync_all().and_then(|()| Hasher::read_all(code)));
        Ok(self.key.sign(identity, digest.await.map_err(Error::wrap_internal)??))
    }
}
