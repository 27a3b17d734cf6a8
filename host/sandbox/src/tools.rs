//! `scission:builder/modules`: a builder runs another module of its bundle, since WASI has no processes.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use wasmtime::{
    StoreContextMut,
    component::{ComponentType, Linker, Lower},
};

use crate::{BuilderProgram, GuestError, Setup, guest::Guest};

const MAX_OUTPUT_BYTES: usize = 1 << 20;

/// What a builder may run, by path in its bundle, and what it runs them with.
pub(crate) struct Tools {
    pub programs: Arc<HashMap<String, BuilderProgram>>,
    pub setup: Setup,
}

#[derive(ComponentType, Lower)]
#[component(record)]
struct Outcome {
    succeeded: bool,
    output: Vec<u8>,
}

pub(crate) fn add_to_linker(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    let mut modules = linker.instance("scission:builder/modules@1.0.0")?;
    modules.func_wrap_async("run", |mut store: StoreContextMut<'_, Guest>, (path, arguments): (String, Vec<String>)| {
        Box::new(async move { Ok((run(store.data_mut(), &path, arguments).await?,)) })
    })
}

/// A tool that passes a limit ends the whole build, as the builder itself would.
async fn run(builder: &mut Guest, path: &str, arguments: Vec<String>) -> Result<Result<Outcome, String>, GuestError> {
    let tool = builder.tools.as_ref().and_then(|tools| Some((tools.programs.get(path)?.clone(), tools.setup.clone())));
    let Some((program, setup)) = tool else { return Ok(Err(format!("{path:?} is not among the bundle's tools"))) };
    let output = Arc::new(Mutex::new(Vec::new()));
    let captured = output.clone();
    let capture = move |_, bytes: &[u8]| {
        let mut captured = captured.lock();
        let room = MAX_OUTPUT_BYTES - captured.len();
        captured.extend(&bytes[..bytes.len().min(room)]);
    };
    let setup = Setup { arguments, output: Arc::new(capture), ..setup };
    let mut store = program.store(&setup);
    store.data_mut().limiter.share_limit_with(&builder.limiter);
    let ended = program.command.run(&mut store).await;
    let output = std::mem::take(&mut *output.lock());
    match ended {
        Ok(()) | Err(GuestError::Exit(_)) => Ok(Ok(Outcome { succeeded: ended.is_ok(), output })),
        Err(error @ (GuestError::OverLimit(..) | GuestError::NoRoom(_) | GuestError::Platform(_))) => Err(error),
        Err(error) => Ok(Err(error.to_string())),
    }
}
