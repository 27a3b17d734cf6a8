//! Guests that answer HTTP: loaders, stock `wasi:http` components, and commands run as CGI.

use std::sync::Arc;

use axum::body::Body;
use http::{Request, Response};
use http_body_util::BodyExt;
use scission_model::{Diagnostic, Error, Result};
use tokio::sync::oneshot;
use wasmtime::{
    Store,
    component::{ComponentExportIndex, InstancePre, Resource, TypedFunc},
};
use wasmtime_wasi_http::{
    WasiHttpView,
    p2::{
        bindings::http::types::{ErrorCode, Scheme},
        types::{HostIncomingRequest, HostResponseOutparam},
    },
};

use crate::{
    Code, GuestError, Sandbox, Setup,
    builder::Command,
    cgi,
    governor::governed,
    guest::Guest,
    spare::Spare,
    wit::{self, WitDiagnostic},
};

/// The start of a response, or the guest's reason for giving none.
pub type Reply = Result<Response<Body>, String>;

type Handle = TypedFunc<(Resource<HostIncomingRequest>, Resource<HostResponseOutparam>), ()>;

pub struct ServerProgram {
    sandbox: Arc<Sandbox>,
    shape: Shape,
    spare: Option<Arc<Spare>>,
}

enum Shape {
    Http { pre: InstancePre<Guest>, handle: ComponentExportIndex, specialize: Option<ComponentExportIndex> },
    Cgi(Command),
}

impl ServerProgram {
    pub fn new(sandbox: &Arc<Sandbox>, code: &Code) -> Result<Self> {
        let shape = match (wit::find_export(code, wit::HTTP_HANDLER), wit::find_export(code, wit::COMMAND)) {
            (Some(handle), _) => {
                Shape::Http { pre: sandbox.link(code)?, handle, specialize: wit::find_export(code, wit::LOADER) }
            }
            (None, Some(run)) => Shape::Cgi(Command { pre: sandbox.link(code)?, run }),
            (None, None) => {
                return Err(Error::invalid(
                    "it is neither a wasi:http component nor a WASI command: it must export wasi:http/incoming-handler@0.2, wasi:cli/run@0.2 or _start",
                ));
            }
        };
        code.0.initialize_copy_on_write_image().map_err(Error::internal)?;
        let spare = match (&shape, wit::find_export(code, wit::SPARE)) {
            (Shape::Http { pre, .. }, Some(warm_up)) => Some(Spare::start(sandbox, pre, warm_up)),
            _ => None,
        };
        Ok(Self { sandbox: sandbox.clone(), shape, spare })
    }

    /// Starts an instance, and has it load the entry point if it is a loader.
    pub async fn start(&self, setup: Setup, entry_point: &str) -> Result<Instance, GuestError> {
        let sandbox = self.sandbox.clone();
        let (pre, handle, specialize) = match &self.shape {
            Shape::Http { pre, handle, specialize } => (pre, handle, specialize),
            Shape::Cgi(command) => return Ok(Instance { sandbox, state: State::Cgi(command.clone(), setup.into()) }),
        };
        let (mut store, instance) = match self.spare.as_ref().and_then(Spare::take) {
            Some((mut store, instance)) => sandbox.adopt(&mut store, &setup).map(|()| (store, instance))?,
            None => {
                let mut store = sandbox.store(&setup, setup.wasi()?);
                governed(pre.instantiate_async(&mut store)).await.map(|instance| (store, instance))?
            }
        };
        if let Some(specialize) = specialize {
            let specialize = instance.get_typed_func::<_, (Result<(), Vec<WitDiagnostic>>,)>(&mut store, specialize)?;
            if let (Err(reported),) = governed(specialize.call_async(&mut store, (entry_point,))).await? {
                let mut diagnostics = Vec::new();
                reported.into_iter().for_each(|diagnostic| Diagnostic::from(diagnostic).add_to(&mut diagnostics));
                return Err(GuestError::Rejected(diagnostics));
            }
        }
        let handle = instance.get_typed_func(&mut store, handle)?;
        Ok(Instance { sandbox, state: State::Http(store, handle) })
    }
}

/// Serves one request at a time. After an error, or a call that was dropped, it must be discarded.
pub struct Instance {
    sandbox: Arc<Sandbox>,
    state: State,
}

enum State {
    Http(Store<Guest>, Handle),
    Cgi(Command, Box<Setup>),
}

impl Instance {
    /// Replies as soon as the guest has a status and headers, and returns when the guest does.
    pub async fn handle(&mut self, request: Request<Body>, reply: oneshot::Sender<Reply>) -> Result<(), GuestError> {
        let (store, handle) = match &mut self.state {
            State::Http(store, handle) => (store, handle),
            // Boxed, so that the common path's future stays small.
            State::Cgi(command, setup) => {
                return Box::pin(governed(cgi::serve(&self.sandbox, command, setup, request, reply))).await;
            }
        };
        let (owed, by_outparam) = (store.data().owed.clone(), store.data().owed.clone());
        *owed.lock() = Some(reply);
        let mut http = store.data_mut().http();
        let request = request.map(|body| body.map_err(|_| wasmtime_wasi_http::Error::ConnectionTerminated));
        let request = http.new_incoming_request(Scheme::Http, request)?;
        let outparam = http.new_response_outparam_from_callback(move |result| {
            let Some(reply) = by_outparam.lock().take() else { return };
            let _ = reply.send(result.map(|response| response.map(Body::new)).map_err(|code| match code {
                ErrorCode::InternalError(Some(message)) => message,
                other => format!("it answered with the error {other}"),
            }));
        })?;
        self.sandbox.start_slice(store);
        let handled = governed(handle.call_async(store, (request, outparam))).await;
        owed.lock().take();
        Ok(handled?)
    }
}
