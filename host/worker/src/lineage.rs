//! What an instance's outgoing requests inherit from the request that it is serving. The guest
//! cannot set its own depth.

use std::sync::Arc;

use axum::body::{Body, HttpBody};
use http::{HeaderMap, HeaderValue, Request, Response, header::CONTENT_LENGTH};
use parking_lot::Mutex;
use scission_model::{CALL_DEPTH_HEADER, Name, REQUEST_ID_HEADER, Result, TRACE_HEADER, TRACE_STATE_HEADER};
use scission_sandbox::Neighbours;

use crate::FunctionHost;

pub(crate) fn depth_of(headers: &HeaderMap) -> u8 {
    headers.get(CALL_DEPTH_HEADER).and_then(|depth| depth.to_str().ok()?.parse().ok()).unwrap_or(0)
}

#[derive(Clone)]
pub(crate) struct Lineage {
    pub request_id: HeaderValue,
    depth: u8,
    trace: Option<(HeaderValue, Option<HeaderValue>)>,
}

impl Lineage {
    pub fn of(headers: &HeaderMap) -> Self {
        Self {
            request_id: headers.get(REQUEST_ID_HEADER).cloned().unwrap_or(HeaderValue::from_static("-")),
            depth: depth_of(headers),
            trace: headers.get(TRACE_HEADER).map(|parent| (parent.clone(), headers.get(TRACE_STATE_HEADER).cloned())),
        }
    }

    pub fn is_load_check(&self) -> bool {
        self.request_id.is_empty()
    }

    pub fn of_load_check() -> Self {
        Self { request_id: HeaderValue::from_static(""), depth: 0, trace: None }
    }
}

pub(crate) struct Outgoing {
    pub host: Arc<FunctionHost>,
    pub namespace: Name,
    pub lineage: Mutex<Lineage>,
}

#[async_trait::async_trait]
impl Neighbours for Outgoing {
    fn annotate(&self, headers: &mut HeaderMap) {
        // A function that traces has a span of its own to name.
        if let Some((parent, state)) = self.lineage.lock().trace.clone().filter(|_| !headers.contains_key(TRACE_HEADER))
        {
            let _ = headers.try_insert(TRACE_HEADER, parent);
            let _ = state.map(|state| headers.try_insert(TRACE_STATE_HEADER, state));
        }
    }

    async fn call(&self, mut request: Request<Body>) -> Result<Response<Body>> {
        let Lineage { request_id, depth, .. } = self.lineage.lock().clone();
        request.headers_mut().insert(REQUEST_ID_HEADER, request_id);
        request.headers_mut().insert(CALL_DEPTH_HEADER, (u16::from(depth) + 1).into());
        let mut response = self.host.platform()?.call(&self.namespace, request).await?;
        // Over a connection, the server would have added it.
        if let Some(length) = response.body().size_hint().exact().filter(|length| *length > 0) {
            response.headers_mut().entry(CONTENT_LENGTH).or_insert(length.into());
        }
        Ok(response)
    }
}
