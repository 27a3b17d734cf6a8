//! The ways in which a guest stops.

use std::{fmt::Write, sync::Arc};

use scission_model::{Diagnostic, Error};
use wasmtime::{PoolConcurrencyLimitError, Trap, WasmBacktrace, component::ResourceTableError};
use wasmtime_wasi::I32Exit;

use crate::ceilings::MAX_HANDLES;

const SHOWN_FRAMES: usize = 8;

#[derive(Debug, Clone, thiserror::Error)]
pub enum GuestError {
    #[error("the program exited with code {0}")]
    Exit(i32),
    /// Holds the limit's label in metrics, and the message.
    #[error("{1}")]
    OverLimit(&'static str, String),
    #[error("{}", describe_crash(.0))]
    Crashed(Arc<wasmtime::Error>),
    #[error("the request was cut short: {0}")]
    RequestCutShort(Arc<axum::Error>),
    #[error(
        "the program's output is not CGI ({0}); print headers such as `Content-Type: text/plain`, a blank line, then the body"
    )]
    NotCgi(Arc<dyn std::error::Error + Send + Sync>),
    /// A loader refused to load the user's code.
    #[error("{}", .0.first().map_or("the loader gave no reason", |first| first.message.lines().next().unwrap_or_default()))]
    Rejected(Vec<Diagnostic>),
    #[error("{0}")]
    NoRoom(Shortage),
    #[error(transparent)]
    Platform(#[from] Error),
}

/// A resource that guests share, and that has run out.
#[derive(Debug, Clone, Copy, thiserror::Error)]
pub enum Shortage {
    #[error(
        "the server is out of room for instances; the operator sets it with --max-instances and --instance-memory-mib"
    )]
    Instances,
    #[error(
        "the function's namespace is out of memory for instances; the operator sets it with --namespace-memory-mib"
    )]
    Namespace,
    #[error("the running builds have used up the memory that all builds share")]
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
                    "the program passed the limit of {MAX_HANDLES} open files, streams and messages; close those that it is done with"
                ),
            );
        }
        if error.downcast_ref() == Some(&Trap::StackOverflow) {
            return Self::OverLimit("stack", "the program overflowed its stack; look for endless recursion".into());
        }
        Self::Crashed(error.into())
    }
}

fn describe_crash(error: &wasmtime::Error) -> String {
    let mut message = format!("the program crashed: {}", error.root_cause());
    let frames = error.downcast_ref::<WasmBacktrace>().map_or(&[][..], WasmBacktrace::frames);
    for name in frames.iter().filter_map(|frame| frame.func_name()).take(SHOWN_FRAMES) {
        let _ = write!(message, "\n    at {name}");
    }
    message
}
