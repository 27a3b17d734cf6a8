//! Running a WASI command to its end, as builders and CGI programs run.

use std::{collections::HashMap, sync::Arc, time::Duration};

use scission_model::{Diagnostic, Error, Result};
use wasmtime::{
    Store,
    component::{ComponentExportIndex, InstancePre},
};

use crate::{Code, GuestError, Sandbox, Setup, guest::Guest, tools::Tools, wit};

#[derive(Clone)]
pub(crate) struct Command {
    pub pre: InstancePre<Guest>,
    pub run: ComponentExportIndex,
}

impl Command {
    pub async fn run(&self, store: &mut Store<Guest>) -> Result<(), GuestError> {
        let instance = self.pre.instantiate_async(&mut *store).await?;
        let run = instance.get_typed_func::<(), (Result<(), ()>,)>(&mut *store, &self.run)?;
        match run.call_async(store, ()).await.map_err(GuestError::from) {
            Ok((Ok(()),)) | Err(GuestError::Exit(0)) => Ok(()),
            Ok((Err(()),)) => Err(GuestError::Exit(1)),
            Err(error) => Err(error),
        }
    }
}

#[derive(Clone)]
pub struct BuilderProgram {
    sandbox: Arc<Sandbox>,
    pub(crate) command: Command,
    tools: Arc<HashMap<String, Self>>,
}

impl BuilderProgram {
    pub fn new(sandbox: &Arc<Sandbox>, code: &Code) -> Result<Self> {
        let run = wit::find_export(code, wit::COMMAND)
            .ok_or_else(|| Error::invalid("it is not a WASI command: it exports neither _start nor wasi:cli/run"))?;
        Ok(Self { sandbox: sandbox.clone(), command: Command { pre: sandbox.link(code)?, run }, tools: Arc::default() })
    }

    /// The other modules of its bundle that it may run, by their paths.
    pub fn with_tools(self, tools: HashMap<String, Self>) -> Self {
        Self { tools: tools.into(), ..self }
    }

    pub(crate) fn store(&self, setup: &Setup) -> Store<Guest> {
        let mut store = self.sandbox.store(setup, setup.wasi());
        store.data_mut().tools = Some(Tools { programs: self.tools.clone(), setup: setup.clone() });
        store
    }

    /// The diagnostics are those reported so far, however it ended.
    pub async fn run(&self, setup: &Setup, deadline: Duration) -> (Result<(), GuestError>, Vec<Diagnostic>) {
        let mut store = self.store(setup);
        let result = tokio::time::timeout(deadline, self.command.run(&mut store)).await.unwrap_or_else(|_| {
            Err(GuestError::OverLimit(
                "time",
                format!(
                    "it passed its time limit of {} s; the operator sets this with --build-timeout",
                    deadline.as_secs()
                ),
            ))
        });
        (result, std::mem::take(&mut store.data_mut().diagnostics))
    }
}
