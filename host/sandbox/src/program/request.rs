//! `scission:runtime/requests`: a small request is passed in one call, where `wasi:http` takes a dozen calls.

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use http::{
    Request,
    header::{CONNECTION, HOST, UPGRADE},
};
use http_body_util::BodyExt;

use crate::capability::{exchanges::Arrival, net::is_forbidden};

/// A body of up to this size mostly arrives with its head.
const MAX_BODY_BYTES: u64 = 64 * 1024;
/// Holds a browser's headers and the router's.
const USUAL_HEAD_BYTES: usize = 1024;

/// A request, with its body already read if that is known to be small.
pub struct ReceivedRequest {
    pub(crate) request: Request<Body>,
    /// The whole body. With `None`, the body is still in the request, to be streamed.
    pub(crate) body: Option<Vec<u8>>,
}

impl ReceivedRequest {
    /// Call this before taking an instance. Otherwise each request that waits for its body would occupy one.
    pub async fn receive(mut request: Request<Body>) -> Self {
        Self { body: take_small_body(request.body_mut()).await, request }
    }

    /// Returns the request as `scission:concurrent` has it, with no id yet, and its body if that is still to be read.
    pub fn into_arrival(self, is_websocket: bool) -> (Arrival, Option<Body>) {
        let head = head_of(&self.request, is_websocket);
        let streamed = self.body.is_none().then(|| self.request.into_body());
        (Arrival { id: 0, head, body: self.body, is_websocket }, streamed)
    }

    pub(crate) fn into_request(self) -> Request<Body> {
        self.request.map(|streamed| self.body.filter(|body| !body.is_empty()).map_or(streamed, Body::from))
    }
}

/// If reading fails, the body is replaced with one that gives the guest the same error.
async fn take_small_body(body: &mut Body) -> Option<Vec<u8>> {
    if body.size_hint().exact().filter(|length| *length <= MAX_BODY_BYTES)? == 0 {
        return Some(Vec::new());
    }
    let collected = std::mem::take(body).collect().await;
    let failing = |error| *body = Body::from_stream(futures::stream::iter([Err::<Bytes, _>(error)]));
    collected.map(|whole| whole.to_bytes().into()).map_err(failing).ok()
}

/// The request's head, in the format of `serve` in the WIT.
pub(crate) fn head_of<B>(request: &Request<B>, is_websocket: bool) -> Vec<u8> {
    let (mut head, headers) = (Vec::with_capacity(USUAL_HEAD_BYTES), request.headers());
    let mut add = |first: &str, second: &[u8]| {
        head.extend_from_slice(first.as_bytes());
        head.push(b'\n');
        head.extend_from_slice(second);
        head.push(b'\n');
    };
    add(request.method().as_str(), request.uri().path_and_query().map_or("/", |target| target.as_str()).as_bytes());
    add(HOST.as_str(), headers.get(HOST).map_or(&[], |host| host.as_bytes()));
    headers
        .iter()
        .filter(|(name, _)| !is_forbidden(name) || (is_websocket && [CONNECTION, UPGRADE].contains(name)))
        .for_each(|(name, value)| add(name.as_str(), value.as_bytes()));
    head.pop();
    head
}
