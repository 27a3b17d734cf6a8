//! A builder, with the tools of its bundle.

use std::{collections::HashMap, sync::Arc, time::Duration};

use async_trait::async_trait;
use scission_model::{Diagnostic, Error, Result};

use super::command::Command;
use crate::{
    capability::tools::{ToolCall, ToolRunner},
    engine::Code,
    error::GuestError,
    sandbox::{Sandbox, Setup},
};

#[derive(Clone)]
pub struct BuilderProgram {
    sandbox: Arc<Sandbox>,
    command: Command,
    tools: Arc<HashMap<String, Self>>,
}

impl BuilderProgram {
    pub fn new(sandbox: &Arc<Sandbox>, code: &Code) -> Result<Self> {
        let command = Command::of(sandbox.link(code, None)?).ok_or_else(|| {
            Error::invalid("the module is not a WASI command: it exports neither _start nor wasi:cli/run")
        })?;
        Ok(Self { sandbox: sandbox.clone(), command, tools: Arc::default() })
    }

    /// Lets the builder run these other modules of its bundle, which it names by their paths.
    pub fn with_tools(self, tools: HashMap<String, Self>) -> Self {
        Self { tools: tools.into(), ..self }
    }

    /// Returns how the builder ended, and the diagnostics that it had reported by then.
    pub async fn run(&self, mut setup: Setup, limit: Duration) -> (Result<(), GuestError>, Vec<Diagnostic>) {
        setup.grants.tools = Some(Arc::new(BundleTools { programs: self.tools.clone(), setup: setup.clone() }));
        let mut store = self.sandbox.store(&setup);
        let result = tokio::time::timeout(limit, self.command.run(&mut store)).await.unwrap_or_else(|_| {
            let seconds = limit.as_secs();
            Err(GuestError::OverLimit(
                "time",
                format!(
                    "the program passed its time limit of {seconds} s; the operator sets this with --build-timeout"
                ),
            ))
        });
        (result, std::mem::take(&mut store.data_mut().capabilities.diagnostics.0))
    }
}

struct BundleTools {
    programs: Arc<HashMap<String, BuilderProgram>>,
    /// The builder's own setup, without its tools: a tool cannot run another.
    setup: Setup,
}

#[async_trait]
impl ToolRunner for BundleTools {
    async fn run(&self, path: &str, call: ToolCall) -> Option<Result<(), GuestError>> {
        let tool = self.programs.get(path)?;
        let mut setup = Setup { output: call.output, ..self.setup.clone() };
        setup.grants.stdio.arguments = call.arguments;
        let mut store = tool.sandbox.store(&setup);
        store.data_mut().core.limiter.share_limit(call.builder_bytes);
        Some(tool.command.run(&mut store).await)
    }
}
