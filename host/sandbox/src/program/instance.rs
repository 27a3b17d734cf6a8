//! A running function, and the four ways in which a request reaches it: `serve`, `wasi:http`, CGI and `run`.

use std::{pin::pin, sync::Arc};

use axum::body::Body;
use http::Request;
use tokio::sync::oneshot;
use wasmtime::{
    Store,
    component::{self, Resource},
};
use wasmtime_wasi_http::{
    WasiHttpView,
    p2::{
        bindings::{exports::wasi::http::incoming_handler, http::types::ErrorCode},
        types::{HostIncomingRequest, HostResponseOutparam},
    },
};

use super::{
    cgi,
    command::Command,
    request::{ReceivedRequest, head_of},
};
use crate::{
    capability::{exchanges::Inbox, net, replies::Reply},
    error::GuestError,
    exports::{
        concurrent::{self, Abilities},
        requests,
    },
    guest::Guest,
    limits::governed,
    sandbox::{Sandbox, Setup},
};

type Exchange = (Resource<HostIncomingRequest>, Resource<HostResponseOutparam>);

/// After an error, or a call that was dropped, it must be discarded.
pub struct Instance {
    pub(crate) sandbox: Arc<Sandbox>,
    pub(crate) state: State,
}

pub(crate) enum State {
    Http {
        store: Store<Guest>,
        instance: component::Instance,
        handle: incoming_handler::Guest,
        serve: Option<requests::Guest>,
        concurrent: Option<concurrent::Guest>,
    },
    Cgi(Command, Box<Setup>),
}

impl Instance {
    /// Replies as soon as the guest has a status and headers, and returns when the guest does.
    pub async fn handle(
        &mut self,
        received: &mut ReceivedRequest,
        reply: oneshot::Sender<Reply>,
    ) -> Result<(), GuestError> {
        let image = match &self.state {
            State::Http { store, .. } => store.data().core.limiter.image().cloned(),
            State::Cgi(..) => None,
        };
        let call = pin!(self.call(received, reply));
        match image {
            Some(image) => image.watch(call).await,
            None => call.await,
        }
    }

    /// Asks what the loaded function can do. Returns `None` if the program does not export `scission:concurrent`.
    pub async fn describe(&mut self) -> Result<Option<Abilities>, GuestError> {
        let State::Http { store, concurrent: Some(server), .. } = &mut self.state else { return Ok(None) };
        self.sandbox.start_slice(store);
        Ok(Some(governed(server.call_describe(store)).await?))
    }

    /// Serves the inbox's requests, until this is dropped or the guest stops.
    pub async fn run(&mut self, inbox: Arc<dyn Inbox>) -> GuestError {
        let crashed = |cause| GuestError::Crashed(wasmtime::Error::msg(cause).into());
        let State::Http { store, concurrent: Some(server), .. } = &mut self.state else {
            return crashed("the loader does not export scission:concurrent");
        };
        store.data_mut().capabilities.exchanges.0 = Some(inbox);
        self.sandbox.start_slice(store);
        let image = store.data().core.limiter.image().cloned();
        let run = async { Ok(governed(server.call_run(store)).await?) };
        let ended = match image {
            Some(image) => image.watch(run).await,
            None => run.await,
        };
        ended.err().unwrap_or_else(|| crashed("the loader returned from `run`"))
    }

    async fn call(&mut self, received: &mut ReceivedRequest, reply: oneshot::Sender<Reply>) -> Result<(), GuestError> {
        let (store, handle, serve) = match &mut self.state {
            State::Http { store, handle, serve, .. } => (store, handle, serve),
            // Boxed, so that the common path's future stays small.
            State::Cgi(command, setup) => {
                return Box::pin(governed(cgi::serve(&self.sandbox, command, setup, received.take_request(), reply)))
                    .await;
            }
        };
        *store.data().capabilities.replies.pending.lock() = Some(reply);
        self.sandbox.start_slice(store);
        let head = (serve.is_some() && received.body.is_some()).then(|| head_of(&received.request, false));
        let head = head.and_then(|head| String::from_utf8(head).ok());
        // The calls are pinned here, since `governed` would otherwise hold each twice.
        let handled = match serve.as_ref().zip(head) {
            Some((serve, head)) => {
                let body = received.body.as_deref().filter(|body| !body.is_empty());
                governed(pin!(serve.call_serve(&mut *store, &head, body))).await
            }
            None => {
                let (request, response) = exchange(store.data_mut(), received.take_request())?;
                governed(pin!(handle.call_handle(&mut *store, request, response))).await
            }
        };
        store.data_mut().capabilities.replies.end();
        Ok(handled?)
    }
}

fn exchange(guest: &mut Guest, request: Request<Body>) -> wasmtime::Result<Exchange> {
    let pending = guest.capabilities.replies.pending.clone();
    let request = net::incoming_request(guest.http(), request)?;
    let outparam = guest.http().new_response_outparam_from_callback(move |result| {
        let Some(reply) = pending.lock().take() else { return };
        let _ =
            reply.send(result.map(|response| net::without_host(response).map(Body::new)).map_err(|code| match code {
                ErrorCode::InternalError(Some(message)) => message,
                other => format!("the function answered with the error {other}"),
            }));
    })?;
    Ok((request, outparam))
}
