//! Starting the guests that answer HTTP: loaders, stock `wasi:http` components, and commands run as CGI.

use std::{path::Path, sync::Arc};

use scission_model::{Diagnostic, Digest, Error, Result};
use wasmtime::{
    Store,
    component::{self, InstancePre},
};
use wasmtime_wasi_http::p2::bindings::exports::wasi::http::incoming_handler;

use super::{
    command::Command,
    instance::{Instance, State},
    linking::{Linkage, link},
    spare::Spare,
};
use crate::{
    engine::{Code, CodeCache},
    error::GuestError,
    exports::{concurrent, loader, requests},
    guest::Guest,
    limits::governed,
    sandbox::{Sandbox, Setup},
    snapshot::{Capture, Resumable, Snapshot},
};

const NOT_A_SERVER: &str = "the module is neither a wasi:http component nor a WASI command: it must export wasi:http/incoming-handler@0.2, wasi:cli/run@0.2 or _start";

pub struct ServerProgram {
    sandbox: Arc<Sandbox>,
    shape: Shape,
}

enum Shape {
    Http(Box<Http>),
    Cgi(Command),
}

struct Http {
    code: Code,
    pre: InstancePre<Guest>,
    handle: incoming_handler::GuestIndices,
    serve: Option<requests::GuestIndices>,
    concurrent: Option<concurrent::GuestIndices>,
    loader: Option<loader::GuestIndices>,
    spare: Option<Arc<Spare>>,
    resumable: Option<Resumable>,
}

impl ServerProgram {
    pub fn new(sandbox: &Arc<Sandbox>, code: &Code) -> Result<Self> {
        let pre = sandbox.link(code, None)?;
        let shape = match incoming_handler::GuestIndices::new(&pre) {
            Ok(handle) => Shape::Http(Box::new(Http {
                code: code.clone(),
                handle,
                serve: requests::GuestIndices::new(&pre).ok(),
                concurrent: concurrent::GuestIndices::new(&pre).ok(),
                loader: loader::GuestIndices::new(&pre).ok(),
                spare: Spare::start(sandbox, &pre),
                resumable: Resumable::of(code, &pre),
                pre,
            })),
            Err(_) => Shape::Cgi(Command::of(pre).ok_or_else(|| Error::invalid(NOT_A_SERVER))?),
        };
        code.component.initialize_copy_on_write_image().map_err(Error::wrap_internal)?;
        Ok(Self { sandbox: sandbox.clone(), shape })
    }

    /// Returns this loader with shared libraries linked into it. Both use the same code and initial memory.
    pub async fn with_libraries(&self, cache: &Arc<CodeCache>, linkage: Linkage) -> Result<Self> {
        let Shape::Http(http) = &self.shape else {
            return Err(Error::invalid("the environment's runtime is a command, so it can link no libraries"));
        };
        Self::new(&self.sandbox, &link(&self.sandbox, cache, &http.code, linkage).await?)
    }

    /// Starts an instance, and has it load the entry point if it is a loader.
    pub async fn start(&self, setup: Setup, entry_point: &str) -> Result<Instance, GuestError> {
        let sandbox = &self.sandbox;
        let http = match &self.shape {
            Shape::Http(http) => http,
            Shape::Cgi(command) => {
                return Ok(Instance { sandbox: sandbox.clone(), state: State::Cgi(command.clone(), setup.into()) });
            }
        };
        let (mut store, instance) = match http.spare.as_ref().and_then(Spare::take) {
            Some((mut store, instance)) => sandbox.assign(&mut store, &setup).map(|()| (store, instance))?,
            None => {
                let mut store = sandbox.store(&setup);
                let instance = match http.code.base_state {
                    Some(_) => sandbox.instantiate_on_image(&http.pre, &mut store).await?,
                    None => governed(http.pre.instantiate_async(&mut store)).await?,
                };
                (store, instance)
            }
        };
        if let Some(loader) = &http.loader {
            let loader = loader.load(&mut store, &instance)?;
            if let Err(reported) = governed(loader.call_specialize(&mut store, entry_point)).await? {
                let mut diagnostics = Vec::new();
                reported.into_iter().for_each(|diagnostic| Diagnostic::from(diagnostic).add_to(&mut diagnostics));
                return Err(GuestError::Rejected(diagnostics));
            }
        }
        self.serving(http, store, instance)
    }

    fn serving(
        &self,
        http: &Http,
        mut store: Store<Guest>,
        instance: component::Instance,
    ) -> Result<Instance, GuestError> {
        let handle = http.handle.load(&mut store, &instance)?;
        let serve = http.serve.as_ref().map(|serve| serve.load(&mut store, &instance)).transpose()?;
        let concurrent = http.concurrent.as_ref().map(|server| server.load(&mut store, &instance)).transpose()?;
        Ok(Instance {
            sandbox: self.sandbox.clone(),
            state: State::Http { store, instance, handle, serve, concurrent },
        })
    }

    /// Whether the program exports `scission:concurrent`.
    pub fn is_concurrent(&self) -> bool {
        matches!(&self.shape, Shape::Http(http) if http.concurrent.is_some())
    }

    fn resumable(&self) -> Result<(&Http, &Resumable)> {
        match &self.shape {
            Shape::Http(http) => http.resumable.as_ref().map(|resumable| (&**http, resumable)),
            Shape::Cgi(_) => None,
        }
        .ok_or_else(|| Error::internal("this program has no snapshots"))
    }

    /// Identifies the code, which alone can use its snapshots. Returns `None` if this program makes no snapshots.
    pub fn snapshot_identity(&self) -> Option<Digest> {
        let Shape::Http(http) = &self.shape else { return None };
        http.resumable.as_ref().map(|_| http.code.identity)
    }

    /// Says why this program makes no snapshots, if it asks for them.
    pub fn snapshot_failure(&self) -> Option<&str> {
        let Shape::Http(http) = &self.shape else { return None };
        http.code.rewrite_failure.as_deref()
    }

    /// Copies an instance that `start` has just returned.
    pub async fn capture(&self, started: &mut Instance) -> Result<Capture, GuestError> {
        let State::Http { store, instance, .. } = &mut started.state else { return Ok(Capture::Declined) };
        self.resumable()?.1.capture(&self.sandbox, store, *instance).await
    }

    /// The file must be one that this worker wrote from an `Image`, and be undamaged.
    pub fn open_snapshot(&self, path: &Path) -> Result<Snapshot> {
        Snapshot::open(&self.sandbox, &self.resumable()?.0.code, path)
    }

    pub async fn resume(&self, snapshot: &Snapshot, setup: &Setup) -> Result<Instance, GuestError> {
        let (http, resumable) = self.resumable()?;
        let (store, instance) = resumable.resume(&self.sandbox, snapshot, setup).await?;
        self.serving(http, store, instance)
    }
}
