//! The ways in which a guest stops. Each message completes a sentence such as "the builder failed:".

use std::fmt::Write;

use scission_model::{Diagnostic, Error};
use wasmtime::{PoolConcurrencyLimitError, Trap, WasmBacktrace};
use wasmtime_wasi::I32Exit;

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
    #[error(
        "the server is out of room for instances; the operator sets it with --max-instances and --instance-memory-mib"
    )]
    NoRoom,
    #[error(transparent)]
    Platform(#[from] Error),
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
            return Self::NoRoom;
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
