//! What an instance's outgoing requests inherit from the request that it is serving. The guest
//! cannot write its own call depth.

use std::sync::{Arc, OnceLock};

use axum::body::{Body, HttpBody};
use http::{HeaderMap, Request, Response, header::CONTENT_LENGTH};
use scission_api::{Keyspace, Platform};
use scission_model::{
    CALL_DEPTH_HEADER, Error, InternalHost, Name, REQUEST_ID_HEADER, Result, TRACE_HEADER, TRACE_STATE_HEADER,
};
use scission_sandbox::{Neighbours, Output};

use super::{
    invocation::{Invocation, NO_REQUEST_ID, Span},
    logs::InstanceLog,
    state_api,
};

/// The platform, which is connected after the function host has started.
#[derive(Clone, Default)]
pub struct PlatformLink(Arc<OnceLock<Arc<dyn Platform>>>);

impl PlatformLink {
    pub fn connect(&self, platform: Arc<dyn Platform>) {
        self.0.get_or_init(|| platform);
    }

    pub fn get(&self) -> Result<&dyn Platform> {
        self.0.get().map(Arc::as_ref).ok_or_else(|| Error::unavailable("the server is starting"))
    }
}

pub struct Outgoing {
    pub platform: PlatformLink,
    pub namespace: Name,
    pub keyspace: Option<Arc<Keyspace>>,
    /// It also says which request the instance is working on.
    pub log: Arc<InstanceLog>,
}

#[async_trait::async_trait]
impl Neighbours for Outgoing {
    fn for_current_request(&self) -> (Arc<dyn Neighbours>, Output) {
        let log = self.log.for_current_request();
        let pinned = Self {
            platform: self.platform.clone(),
            namespace: self.namespace.clone(),
            keyspace: self.keyspace.clone(),
            log: log.clone(),
        };
        (Arc::new(pinned), Arc::new(move |stream, bytes| log.write(stream, bytes)))
    }

    fn annotate(&self, headers: &mut HeaderMap) {
        // A function that does its own tracing has already named its own span.
        let span = self.log.invocation.lock().span.clone().filter(|_| !headers.contains_key(TRACE_HEADER));
        if let Some(Span { parent, state }) = span {
            let _ = headers.try_insert(TRACE_HEADER, parent);
            let _ = state.map(|state| headers.try_insert(TRACE_STATE_HEADER, state));
        }
    }

    async fn call(&self, mut request: Request<Body>) -> Result<Response<Body>> {
        let Invocation { id, depth, .. } = self.log.invocation.lock().clone();
        if id != NO_REQUEST_ID {
            request.headers_mut().insert(REQUEST_ID_HEADER, id);
        }
        request.headers_mut().insert(CALL_DEPTH_HEADER, (u16::from(depth) + 1).into());
        let mut response = match request.uri().host().and_then(InternalHost::of) {
            Some(InternalHost::State) => state_api::answer(self.keyspace.as_deref(), request).await,
            _ => self.platform.get()?.call(&self.namespace, request).await?,
        };
        // An HTTP server would have added this header, but this response may not have crossed a connection.
        if let Some(length) = response.body().size_hint().exact().filter(|length| *length > 0) {
            response.headers_mut().entry(CONTENT_LENGTH).or_insert(length.into());
        }
        Ok(response)
    }
}
