//! A running function, and the three ways in which a request reaches one.

use std::sync::Arc;

use axum::body::Body;
use http::{Request, Response};
use http_body_util::BodyExt;
use tokio::sync::oneshot;
use wasmtime::{
    Store,
    component::{self, Resource, TypedFunc},
};
use wasmtime_wasi_http::{
    WasiHttpView,
    p2::{
        bindings::http::types::{ErrorCode, Scheme},
        types::{HostIncomingRequest, HostResponseOutparam},
    },
};

use crate::{Arrived, GuestError, Sandbox, Setup, builder::Command, cgi, governor::governed, guest::Guest, requests};

/// The start of a response, or the guest's reason for giving none.
pub type Reply = Result<Response<Body>, String>;
/// A head, and a body if there is one.
type Whole = (String, Option<Vec<u8>>);
type Exchange = (Resource<HostIncomingRequest>, Resource<HostResponseOutparam>);

/// Serves one request at a time. After an error, or a call that was dropped, it must be discarded.
pub struct Instance {
    pub(crate) sandbox: Arc<Sandbox>,
    pub(crate) state: State,
}

pub(crate) enum State {
    Http {
        store: Store<Guest>,
        instance: component::Instance,
        handle: TypedFunc<Exchange, ()>,
        serve: Option<TypedFunc<Whole, ()>>,
    },
    Cgi(Command, Box<Setup>),
}

impl Instance {
    /// Replies as soon as the guest has a status and headers, and returns when the guest does.
    pub async fn handle(&mut self, arrived: Arrived, reply: oneshot::Sender<Reply>) -> Result<(), GuestError> {
        let (store, handle, serve) = match &mut self.state {
            State::Http { store, handle, serve, .. } => (store, handle, serve),
            // Boxed, so that the common path's future stays small.
            State::Cgi(command, setup) => {
                return Box::pin(governed(cgi::serve(&self.sandbox, command, setup, arrived.into_request(), reply)))
                    .await;
            }
        };
        *store.data().replies.owed.lock() = Some(reply);
        self.sandbox.start_slice(store);
        let handled = match (serve, arrived) {
            (Some(serve), Arrived { request, body: Some(body) }) => {
                let whole = (requests::head_of(&request), Some(body).filter(|body| !body.is_empty()));
                governed(serve.call_async(&mut *store, whole)).await
            }
            (_, arrived) => {
                let exchange = exchange(store.data_mut(), arrived.into_request())?;
                governed(handle.call_async(&mut *store, exchange)).await
            }
        };
        store.data_mut().replies.end();
        Ok(handled?)
    }
}

fn exchange(guest: &mut Guest, request: Request<Body>) -> wasmtime::Result<Exchange> {
    let owed = guest.replies.owed.clone();
    let request = request.map(|body| body.map_err(|_| wasmtime_wasi_http::Error::ConnectionTerminated));
    let request = guest.http().new_incoming_request(Scheme::Http, request)?;
    let outparam = guest.http().new_response_outparam_from_callback(move |result| {
        let Some(reply) = owed.lock().take() else { return };
        let _ = reply.send(result.map(|response| response.map(Body::new)).map_err(|code| match code {
            ErrorCode::InternalError(Some(message)) => message,
            other => format!("it answered with the error {other}"),
        }));
    })?;
    Ok((request, outparam))
}
