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

/// A request, with its body read ahead if that is known to be small. It is passed by reference, since each future that
/// took it by value would grow by its size.
pub struct ReceivedRequest {
    pub(crate) request: Request<Body>,
    /// The whole body. With `None`, the body is still in the request, to be streamed.
    pub(crate) body: Option<Vec<u8>>,
}

impl ReceivedRequest {
    pub fn new(request: Request<Body>) -> Self {
        Self { body: (request.body().size_hint().exact() == Some(0)).then(Vec::new), request }
    }

    pub fn has_small_unread_body(&self) -> bool {
        self.body.is_none() && self.request.body().size_hint().exact().is_some_and(|length| length <= MAX_BODY_BYTES)
    }

    /// Call this before taking an instance. Otherwise each request that waits for its body would occupy one.
    /// If reading fails, the body is replaced with one that gives the guest the same error.
    pub async fn read_body(&mut self) {
        let body = self.request.body_mut();
        match std::mem::take(body).collect().await {
            Ok(whole) => self.body = Some(whole.to_bytes().into()),
            Err(error) => *body = Body::from_stream(futures::stream::iter([Err::<Bytes, _>(error)])),
        }
    }

    /// Returns the request as `scission:concurrent` has it, with no id yet, and its body if that is still to be read.
    pub fn into_arrival(self, is_websocket: bool) -> (Arrival, Option<Body>) {
        let head = head_of(&self.request, is_websocket);
        let streamed = self.body.is_none().then(|| self.request.into_body());
        (Arrival { id: 0, head, body: self.body, is_websocket }, streamed)
    }

    /// Leaves an empty request in its place.
    pub(crate) fn take_request(&mut self) -> Request<Body> {
        let whole = self.body.take().filter(|body| !body.is_empty());
        std::mem::take(&mut self.request).map(|streamed| whole.map_or(streamed, Body::from))
    }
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
