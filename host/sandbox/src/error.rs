//! The ways in which a guest stops. Each message completes a sentence such as "the builder failed:".

use std::fmt::Write;

use scission_model::{Diagnostic, Error};
use wasmtime::{PoolConcurrencyLimitError, Trap, WasmBacktrace, component::ResourceTableError};
use wasmtime_wasi::I32Exit;

use crate::guest::MAX_HANDLES;

const SHOWN_FRAMES: usize = 8;

#[derive(Debug, Clone, thiserror::Error)]
pub enum GuestError {
    #[error("it exited with code {0}")]
    Exit(i32),
    /// With a word for the limit, and the message.
    #[error("{1}")]
    OverLimit(&'static str, String),
    /// It trapped, or broke its contract.
    #[error("{0}")]
    Crashed(String),
    /// A loader turned the user's code down.
    #[error("{}", .0.first().map_or("the loader gave no reason", |first| first.message.lines().next().unwrap_or_default()))]
    Rejected(Vec<Diagnostic>),
    #[error("{0}")]
    NoRoom(Shortage),
    #[error(transparent)]
    Platform(#[from] Error),
}

/// What has run out, through no fault of this guest's alone.
#[derive(Debug, Clone, Copy, thiserror::Error)]
pub enum Shortage {
    #[error(
        "the server is out of room for instances; the operator sets it with --max-instances and --instance-memory-mib"
    )]
    Instances,
    #[error("its namespace is out of memory for instances; the operator sets it with --namespace-memory-mib")]
    Namespace,
    #[error("the builds under way have used up the memory that builds have together")]
    Builds,
    #[error("the server is near its limit of memory (--max-memory-mib) or of open files")]
    Process,
}

impl From<wasmtime::Error> for GuestError {
    fn from(error: wasmtime::Error) -> Self {
        if let Some(ours) = error.downcast_ref::<Self>() {
            return ours.clone();
        }
        if let Some(I32Exit(code)) = error.downcast_ref() {
            return Self::Exit(*code);
        }
        if error.is::<PoolConcurrencyLimitError>() {
            return Self::NoRoom(Shortage::Instances);
        }
        if matches!(error.downcast_ref(), Some(ResourceTableError::Full)) {
            return Self::OverLimit(
                "handles",
                format!(
                    "it passed the limit of {MAX_HANDLES} open files, streams and messages; close those that it is done with"
                ),
            );
        }
        if error.downcast_ref() == Some(&Trap::StackOverflow) {
            return Self::OverLimit("stack", "it overflowed its stack; look for endless recursion".into());
        }
        let mut message = format!("it crashed: {}", error.root_cause());
        let frames = error.downcast_ref::<WasmBacktrace>().map_or(&[][..], WasmBacktrace::frames);
        for name in frames.iter().filter_map(|frame| frame.func_name()).take(SHOWN_FRAMES) {
            let _ = write!(message, "\n    at {name}");
        }
        Self::Crashed(message)
    }
}
