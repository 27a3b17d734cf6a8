//! Starting the guests that answer HTTP: loaders, stock `wasi:http` components, and commands run as CGI.

use std::{path::Path, sync::Arc};

use scission_model::{Diagnostic, Digest, Error, Result};
use wasmtime::{
    Store,
    component::{self, ComponentExportIndex, InstancePre},
};

use crate::{
    Code, GuestError, Image, Instance, Sandbox, Setup, Snapshot,
    builder::Command,
    governor::governed,
    guest::Guest,
    guest_clock::GuestClock,
    instance::State,
    snapshot::Resumable,
    spare::Spare,
    wit::{self, WitDiagnostic},
};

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
    handle: ComponentExportIndex,
    serve: Option<ComponentExportIndex>,
    specialize: Option<ComponentExportIndex>,
    spare: Option<Arc<Spare>>,
    resumable: Option<Resumable>,
}

impl ServerProgram {
    pub fn new(sandbox: &Arc<Sandbox>, code: &Code) -> Result<Self> {
        let export = |name| wit::find_export(code, name);
        let shape = match (export(wit::HTTP_HANDLER), export(wit::COMMAND)) {
            (Some(handle), _) => {
                let pre = sandbox.link(code)?;
                Shape::Http(Box::new(Http {
                    code: code.clone(),
                    handle,
                    serve: export(wit::REQUESTS),
                    specialize: export(wit::LOADER),
                    spare: export(wit::SPARE).map(|warm_up| Spare::start(sandbox, &pre, warm_up)),
                    resumable: Resumable::of(code),
                    pre,
                }))
            }
            (None, Some(run)) => Shape::Cgi(Command { pre: sandbox.link(code)?, run }),
            (None, None) => {
                return Err(Error::invalid(
                    "it is neither a wasi:http component nor a WASI command: it must export wasi:http/incoming-handler@0.2, wasi:cli/run@0.2 or _start",
                ));
            }
        };
        code.component.initialize_copy_on_write_image().map_err(Error::internal)?;
        Ok(Self { sandbox: sandbox.clone(), shape })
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
            Some((mut store, instance)) => sandbox.adopt(&mut store, &setup).map(|()| (store, instance))?,
            None => {
                let mut store = sandbox.store(&setup, setup.wasi());
                governed(http.pre.instantiate_async(&mut store)).await.map(|instance| (store, instance))?
            }
        };
        if let Some(specialize) = &http.specialize {
            let specialize = instance.get_typed_func::<_, (Result<(), Vec<WitDiagnostic>>,)>(&mut store, specialize)?;
            if let (Err(reported),) = governed(specialize.call_async(&mut store, (entry_point,))).await? {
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
        let handle = instance.get_typed_func(&mut store, http.handle)?;
        let serve = http.serve.as_ref().map(|serve| instance.get_typed_func(&mut store, serve)).transpose()?;
        Ok(Instance { sandbox: self.sandbox.clone(), state: State::Http { store, instance, handle, serve } })
    }

    fn resumable(&self) -> Result<(&Http, &Resumable)> {
        match &self.shape {
            Shape::Http(http) => http.resumable.as_ref().map(|resumable| (&**http, resumable)),
            Shape::Cgi(_) => None,
        }
        .ok_or_else(|| Error::internal("this program has no snapshots"))
    }

    /// A snapshot suits only the code that made it. With none, this program makes no snapshots.
    pub fn snapshot_identity(&self) -> Option<Digest> {
        let Shape::Http(http) = &self.shape else { return None };
        http.resumable.as_ref().map(|_| http.code.identity)
    }

    /// Copies an instance that `start` has just returned. The inner error completes "loading …".
    pub async fn capture(&self, started: &mut Instance) -> Result<Result<Image, Option<&'static str>>, GuestError> {
        let State::Http { store, instance, .. } = &mut started.state else { return Ok(Err(None)) };
        self.resumable()?.1.capture(&self.sandbox, store, *instance).await
    }

    /// The file must be one that this worker wrote from an `Image`, and be undamaged.
    pub fn open_snapshot(&self, path: &Path) -> Result<Snapshot> {
        Snapshot::open(&self.sandbox, &self.resumable()?.0.code, path)
    }

    pub async fn resume(&self, snapshot: &Snapshot, setup: &Setup) -> Result<Instance, GuestError> {
        let (http, resumable) = self.resumable()?;
        let mut store = self.sandbox.store_at(setup, setup.wasi(), GuestClock::at(snapshot.clock));
        let instance = governed(snapshot.pre.instantiate_async(&mut store)).await?;
        let resume = instance.get_typed_func::<(), ()>(&mut store, &resumable.resume)?;
        governed(resume.call_async(&mut store, ())).await?;
        self.serving(http, store, instance)
    }
}
