//! Turning WebAssembly into native code. Cranelift cannot be interrupted, so it runs in a child
//! process with limits.

use std::{
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use async_trait::async_trait;
use scission_model::{Digest, Error, Hasher, MIB, Name, Result, text::truncate};
use serde::{Deserialize, Serialize};
use tokio::process::Command;
use wasi_preview1_component_adapter_provider::{
    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_COMMAND_ADAPTER, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER,
};
use wasmparser::{Parser, Payload};

use crate::{Compiler, FairQueue, SigningKey, Source, Tier, engine, progress, snapshot, system};

/// Each compile uses every core; a second lets one namespace's small module pass another's large one.
const AT_ONCE: usize = 2;
/// What the child says when it gets no memory for its heap, or for a thread's stack.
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

/// What the child is to do.
#[derive(Clone, Serialize, Deserialize)]
pub struct CompileOrder {
    memory_mib: u64,
    tier: Tier,
    /// The code must run on any CPU of this architecture.
    portable: bool,
    is_background: bool,
    prints_progress: bool,
}

impl std::str::FromStr for CompileOrder {
    type Err = serde_json::Error;

    fn from_str(json: &str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }
}

/// Runs a command that calls [`compile_in_this_process`] with the three arguments that follow it.
pub struct ChildCompiler {
    program: PathBuf,
    arguments: &'static [&'static str],
    variables: &'static [(&'static str, &'static str)],
    key: SigningKey,
    limits: CompileLimits,
    turns: FairQueue,
    /// Its own, so that nothing that is awaited queues behind it.
    background_turn: FairQueue,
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
            turns: FairQueue::new(AT_ONCE, 1),
            background_turn: FairQueue::new(1, 1),
        }
    }
}

#[async_trait]
impl Compiler for ChildCompiler {
    async fn compile(&self, source: &Source, identity: Digest, portable: bool, output: &Path) -> Result<Vec<u8>> {
        let turns = if source.is_background { &self.background_turn } else { &self.turns };
        // Each built-in module queues as if it were a namespace.
        let _turn = turns
            .take(&source.namespace.clone().unwrap_or_else(|| Name::least().with_suffix(&source.digest.short())))
            .await;
        let CompileLimits { seconds, memory_mib } =
            if source.namespace.is_some() { self.limits } else { CompileLimits::DEFAULT };
        let (tier, is_background, prints_progress) = (source.tier, source.is_background, source.progress.is_some());
        let order =
            serde_json::to_string(&CompileOrder { memory_mib, tier, portable, is_background, prints_progress })?;
        let mut command = Command::new(&self.program);
        command.args(self.arguments).arg(&source.path).arg(output).arg(order);
        command.env_clear().envs(self.variables.iter().copied()).kill_on_drop(true);
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let following = progress::follow(child.stdout.take(), source.progress.as_ref());
        let finished = async { tokio::join!(child.wait_with_output(), following).0 };
        let too_costly = |limit: String| {
            Error::over_limit(format_args!("compiling it takes more than {limit}; make the module smaller"))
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
        Ok(self.key.sign(identity, digest.await.map_err(Error::internal)??))
    }
}

pub fn compile_in_this_process(input: &Path, output: &Path, order: CompileOrder) -> Result<()> {
    let CompileOrder { memory_mib, tier, portable, is_background, prints_progress } = order;
    system::lower_priority();
    if is_background {
        // Below builds, and the compiles that are awaited.
        system::lower_priority();
    }
    system::limit_own_memory(memory_mib * MIB)?;
    system::volunteer_to_be_killed();
    let mut wasm = std::fs::read(input)?;
    if Parser::is_core_wasm(&wasm) {
        wasm = adapt(&wasm)?;
    } else if !Parser::is_component(&wasm) {
        return Err(Error::invalid("it is not WebAssembly; compile it for WASI"));
    }
    let engine = wasmtime::Engine::new(&engine::code_config(tier, portable)?).map_err(Error::internal)?;
    if prints_progress {
        progress::print_while_compiling(&wasm);
    }
    let code = match tier {
        Tier::Quick => engine.precompile_component(&wasm),
        // What cannot be split is compiled whole, and has no snapshots.
        Tier::Optimized => engine.precompile_component(&snapshot::split(&wasm).map_or(wasm, |split| split.code)),
        Tier::BaseState => engine.precompile_module(&snapshot::split(&wasm).map_err(unusable)?.base_state),
    };
    Ok(std::fs::write(output, code.map_err(unusable)?)?)
}

fn adapt(module: &[u8]) -> Result<Vec<u8>> {
    let mut is_command = false;
    for payload in Parser::new(0).parse_all(module) {
        if let Payload::ExportSection(exports) = payload.map_err(unusable)? {
            is_command = exports.into_iter().flatten().any(|export| export.name == "_start");
        }
    }
    let adapter =
        if is_command { WASI_SNAPSHOT_PREVIEW1_COMMAND_ADAPTER } else { WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER };
    wit_component::ComponentEncoder::default()
        .module(module)
        .and_then(|encoder| encoder.adapter(WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, adapter))
        .and_then(|mut encoder| encoder.encode())
        .map_err(unusable)
}

fn unusable(error: impl std::fmt::Display) -> Error {
    Error::invalid(format_args!("it is not a valid module for WASI preview 1 or 0.2: {error:#}"))
}
