//! The work of the compiler's child process: turning WebAssembly into native code.

use std::path::Path;

use scission_model::{Error, MIB, Result};
use scission_rewrite::{extract_base_state, link, rewrite_library, rewrite_loader};
use wasi_preview1_component_adapter_provider::{
    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_COMMAND_ADAPTER, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER,
};
use wasmparser::{Parser, Payload};

use super::{
    child::CompileOrder,
    compiler::CompileOptions,
    progress,
    settings::{self, Tier},
};
use crate::system;

pub fn compile_in_this_process(input: &Path, output: &Path, order: CompileOrder) -> Result<()> {
    let CompileOrder { options: CompileOptions { tier, background }, memory_mib, portable, prints_progress } = order;
    system::lower_priority();
    if background {
        // Lower again, to below builds and the compiles that someone waits for.
        system::lower_priority();
    }
    system::limit_own_memory(memory_mib * MIB)?;
    system::volunteer_to_be_killed();
    let (wasm, engine) = (std::fs::read(input)?, settings::unpooled_engine(tier, portable)?);
    if prints_progress {
        progress::print_while_compiling(&wasm);
    }
    let code = match tier {
        Tier::Quick => engine.precompile_component(&as_component(wasm)?),
        Tier::Optimized => {
            let component = as_component(wasm)?;
            // A component that cannot be rewritten is compiled as it is, and has no snapshots.
            engine.precompile_component(&rewrite_loader(&component).unwrap_or(component))
        }
        Tier::BaseState => engine.precompile_module(&extract_base_state(&as_component(wasm)?).map_err(unusable)?),
        Tier::Library => engine.precompile_module(&rewrite_library(&wasm).map_err(unlinkable)?),
        Tier::Linked => engine.precompile_component(&link(&wasm).map_err(unlinkable)?),
    };
    Ok(std::fs::write(output, code.map_err(unusable)?)?)
}

fn as_component(wasm: Vec<u8>) -> Result<Vec<u8>> {
    if Parser::is_component(&wasm) {
        Ok(wasm)
    } else if Parser::is_core_wasm(&wasm) {
        adapt(&wasm)
    } else {
        Err(Error::invalid("the file is not WebAssembly; compile it for WASI"))
    }
}

/// Wraps a preview 1 module in a component.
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
    Error::invalid(format_args!("the file is not a valid module for WASI preview 1 or 0.2: {error:#}"))
}

fn unlinkable(error: impl std::fmt::Display) -> Error {
    Error::invalid(format_args!("the package's native code cannot be linked: {error:#}"))
}
