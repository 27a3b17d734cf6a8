//! Passes a request on to another server. Bodies stream, and a WebSocket becomes a tunnel.

use std::time::Duration;

use axum::{
    body::Body,
    extract::Request,
    http::{HeaderMap, HeaderName, HeaderValue, Response, StatusCode, Uri, header},
};
use futures::future::OptionFuture;
use hyper::upgrade::{OnUpgrade, Upgraded};
use hyper_util::{
    client::legacy::{Client, connect::HttpConnector},
    rt::{TokioExecutor, TokioIo, TokioTimer},
};
use scission_model::{Error, Fault, FaultKind, Streaming};
use tokio_util::io::{InspectReader, InspectWriter};

use crate::stream_timer::StreamTimer;

const HOP_BY_HOP: [HeaderName; 6] = [
    header::CONNECTION,
    header::TRANSFER_ENCODING,
    header::TE,
    header::UPGRADE,
    header::EXPECT,
    HeaderName::from_static("keep-alive"),
];
/// This is short because a deleted pod does not refuse a connection; it never answers.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Proxy(Client<HttpConnector, Body>);

/// Why a request that was passed on got no response from the function.
pub enum RelayError {
    /// No byte of the request left this process, so another server can safely be tried.
    Undelivered(String),
    Fault(Fault),
}

impl From<RelayError> for Error {
    fn from((RelayError::Undelivered(cause) | RelayError::Fault(Fault { cause, .. })): RelayError) -> Self {
        Self::unavailable(cause)
    }
}

impl RelayError {
    pub(crate) fn lost(authority: &str, cause: impl std::fmt::Display) -> Self {
        let cause = format_args!("the server at {authority} was lost during the request: {cause}");
        Self::Fault(Fault::new(FaultKind::FunctionFailed, cause))
    }
}

pub fn is_websocket(headers: &HeaderMap) -> bool {
    headers.get(header::UPGRADE).is_some_and(|protocol| protocol.as_bytes().eq_ignore_ascii_case(b"websocket"))
}

/// Sets the headers that ask for an upgrade, or agree to one.
pub fn mark_as_websocket(headers: &mut HeaderMap) {
    headers.insert(header::CONNECTION, HeaderValue::from_static("Upgrade"));
    headers.insert(header::UPGRADE, HeaderValue::from_static("websocket"));
}

fn reset_hop_by_hop(headers: &mut HeaderMap, is_upgrade: bool) {
    HOP_BY_HOP.iter().for_each(|name| drop(headers.remove(name)));
    if is_upgrade {
        mark_as_websocket(headers);
    }
}

impl Proxy {
    /// Idle connections are kept for `idle_timeout`, which must be shorter than the other server's own timeout.
    pub fn new(idle_timeout: Duration) -> Self {
        let mut connector = HttpConnector::new();
        connector.set_connect_timeout(Some(CONNECT_TIMEOUT));
        connector.set_nodelay(true);
        Self(
            Client::builder(TokioExecutor::new())
                .pool_timer(TokioTimer::new())
                .pool_idle_timeout(idle_timeout)
                .build(connector),
        )
    }

    /// Sends the request. If it becomes a WebSocket tunnel, `held` is dropped only when the tunnel closes. A `Streaming`
    /// among the request's extensions limits the tunnel.
    pub async fn send(
        &self,
        authority: &str,
        mut request: Request,
        held: impl Send + 'static,
    ) -> Result<Response<Body>, RelayError> {
        let path = request.uri().path_and_query().map_or("/", |path| path.as_str());
        *request.uri_mut() = Uri::try_from(format!("http://{authority}{path}"))
            .map_err(|error| RelayError::Undelivered(error.to_string()))?;
        *request.version_mut() = Default::default();
        let caller = request.extensions_mut().remove::<OnUpgrade>().filter(|_| is_websocket(request.headers()));
        let limits = request.extensions_mut().remove::<Streaming>();
        reset_hop_by_hop(request.headers_mut(), caller.is_some());

        let mut response = self.0.request(request).await.map_err(|error| match error.is_connect() {
            true => RelayError::Undelivered(format!("cannot connect to {authority}")),
            false => RelayError::lost(authority, error),
        })?;
        let is_upgrade = response.status() == StatusCode::SWITCHING_PROTOCOLS;
        reset_hop_by_hop(response.headers_mut(), is_upgrade);
        if is_upgrade {
            let caller = caller
                .ok_or_else(|| RelayError::lost(authority, "the server switched protocols without being asked to"))?;
            let server = hyper::upgrade::on(&mut response);
            tokio::spawn(async move {
                if let Ok((caller, server)) = tokio::try_join!(caller, server) {
                    tunnel(caller, server, limits.map(StreamTimer::start)).await;
                }
                drop(held);
            });
        }
        Ok(response.map(Body::new))
    }
}

async fn tunnel(caller: Upgraded, server: Upgraded, timer: Option<StreamTimer>) {
    let note_activity = |_: &[u8]| timer.iter().for_each(StreamTimer::note_activity);
    let mut caller = InspectWriter::new(InspectReader::new(TokioIo::new(caller), note_activity), note_activity);
    let mut server = TokioIo::new(server);
    tokio::select! {
        _ = tokio::io::copy_bidirectional(&mut caller, &mut server) => {}
        Some(_) = OptionFuture::from(timer.as_ref().map(StreamTimer::expired)) => {}
    }
}
