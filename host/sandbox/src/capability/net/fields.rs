//! Which headers a guest may see and set. `wasi:http` has one type for the fields of every message, so it cannot allow
//! `host` in outgoing requests alone. That header is removed here from the other messages.

use axum::body::Body;
use http::{HeaderName, Request, Response, header::HOST};
use http_body_util::BodyExt;
use wasmtime::component::Resource;
use wasmtime_wasi_http::{
    DEFAULT_FORBIDDEN_HEADERS, Error, RequestOptions, WasiBody, WasiHttpCtxView, WasiHttpHooks,
    p2::{bindings::http::types::Scheme, types::HostIncomingRequest},
};

pub(super) type Completion = Box<dyn Future<Output = Result<(), Error>> + Send>;
pub(super) type Exchange = (Response<WasiBody>, Completion);

/// Whether guests may neither see nor set the header, such as `connection`.
pub fn is_forbidden(name: &HeaderName) -> bool {
    static FORBIDDEN: [HeaderName; 9] = DEFAULT_FORBIDDEN_HEADERS;
    FORBIDDEN.contains(name)
}

/// An outgoing request is the one message in which a guest may set `host`.
pub(super) fn is_forbidden_outgoing(name: &HeaderName) -> bool {
    *name != HOST && is_forbidden(name)
}

/// Gives a request to the guest. Its `host` header becomes its authority, and is not among its fields.
pub fn incoming_request(
    view: WasiHttpCtxView<'_>,
    request: Request<Body>,
) -> wasmtime::Result<Resource<HostIncomingRequest>> {
    let (mut hooks, request) = (Incoming, request.map(|body| body.map_err(|_| Error::ConnectionTerminated)));
    let mut view = WasiHttpCtxView { hooks: &mut hooks, ctx: view.ctx, table: view.table };
    view.new_incoming_request(Scheme::Http, request)
}

pub fn without_host<B>(mut response: Response<B>) -> Response<B> {
    response.headers_mut().remove(HOST);
    response
}

/// Hooks that only filter an incoming request's fields.
struct Incoming;

impl WasiHttpHooks for Incoming {
    fn is_forbidden_header(&mut self, name: &HeaderName) -> bool {
        is_forbidden(name)
    }

    fn send_request(
        &mut self,
        _: Request<WasiBody>,
        _: Option<RequestOptions>,
        _: Completion,
    ) -> Box<dyn Future<Output = Result<Exchange, Error>> + Send> {
        Box::new(async { Err(Error::HttpRequestDenied) })
    }
}
