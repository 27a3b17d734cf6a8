//! `scission:builder/modules`: a builder runs another module of its bundle, since WASI has no processes.

use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use wasmtime::component::Linker;

use self::scission::builder::modules::{self as wit, Outcome};
use super::{Capability, Context, Has, Obstacle, Output, View, ViewOf};
use crate::error::GuestError;

wasmtime::component::bindgen!({
    path: "../../builders/sdk/wit",
    interfaces: "import scission:builder/modules@1.0.0;",
    imports: { default: async | trappable },
});

const MAX_OUTPUT_BYTES: usize = 1 << 20;

pub struct ToolCall {
    pub arguments: Vec<String>,
    pub output: Output,
    /// The builder's memory. It and the tool's count against one limit.
    pub builder_bytes: u64,
}

#[async_trait]
pub trait ToolRunner: Send + Sync {
    /// Runs the tool to its end. Returns `None` if the bundle has no tool at that path.
    async fn run(&self, path: &str, call: ToolCall) -> Option<Result<(), GuestError>>;
}

pub struct Tools(Option<Arc<dyn ToolRunner>>);

impl Capability for Tools {
    type Grant = Option<Arc<dyn ToolRunner>>;

    fn link<T: Has<Self>>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
        wit::add_to_linker::<T, ViewOf<Self>>(linker, T::view)
    }

    fn new(runner: &Self::Grant, _: &mut Context<'_>) -> Self {
        Self(runner.clone())
    }

    /// Only builders have tools, and builders have no snapshots.
    fn snapshot_obstacle(_: View<'_, Self>) -> Option<Obstacle> {
        None
    }
}

impl wit::Host for View<'_, Tools> {
    /// A tool that passes a limit ends the whole build, as the builder itself would.
    async fn run(&mut self, path: String, arguments: Vec<String>) -> wasmtime::Result<Result<Outcome, String>> {
        let output = Arc::new(Mutex::new(Vec::new()));
        let captured = output.clone();
        let capture = move |_, bytes: &[u8]| {
            let mut captured = captured.lock();
            let room = MAX_OUTPUT_BYTES - captured.len();
            captured.extend(&bytes[..bytes.len().min(room)]);
        };
        let call = ToolCall { arguments, output: Arc::new(capture), builder_bytes: self.core.limiter.used() };
        let ended = match &self.state.0 {
            Some(runner) => runner.run(&path, call).await,
            None => None,
        };
        let Some(ended) = ended else { return Ok(Err(format!("{path:?} is not among the bundle's tools"))) };
        let output = std::mem::take(&mut *output.lock());
        match ended {
            Ok(()) | Err(GuestError::Exit(_)) => Ok(Ok(Outcome { succeeded: ended.is_ok(), output })),
            Err(error @ (GuestError::OverLimit(..) | GuestError::NoRoom(_) | GuestError::Platform(_))) => {
                Err(error.into())
            }
            Err(error) => Ok(Err(error.to_string())),
        }
    }
}
