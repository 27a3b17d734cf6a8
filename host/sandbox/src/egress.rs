//! Outgoing HTTP. The host resolves the name, filters the addresses, and connects to one that
//! passed, so a name cannot change its meaning in between.

use std::{
    net::SocketAddr,
    sync::{Arc, LazyLock},
    time::Duration,
};

use axum::body::Body;
use http::{HeaderMap, HeaderName, Request, Response, Uri, uri::Scheme};
use http_body_util::BodyExt;
use hyper_util::rt::TokioIo;
use rustls::{ClientConfig, pki_types::ServerName};
use rustls_platform_verifier::ConfigVerifierExt;
use scission_model::{AllowedHost, Grant, InternalHost, LogStream, Registry};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpStream, lookup_host},
    time::timeout,
};
use tokio_rustls::TlsConnector;
use wasmtime_wasi_http::{
    DEFAULT_FORBIDDEN_HEADERS, Error, ForbiddenHeaderFilter, RequestOptions, WasiBody, WasiHttpHooks,
};

use crate::{
    Output, Setup,
    registry::{self, Failure},
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

static TLS: LazyLock<Result<TlsConnector, rustls::Error>> =
    LazyLock::new(|| ClientConfig::with_platform_verifier().map(|config| Arc::new(config).into()));

type Completion = Box<dyn Future<Output = Result<(), Error>> + Send>;
type Exchange = (Response<WasiBody>, Completion);

/// What a guest may reach.
#[derive(Clone)]
pub enum Network {
    /// A function's.
    Hosts(Arc<[AllowedHost]>),
    /// A builder's.
    Registries(Arc<[Registry]>),
}

/// A function's ties to the request that it is serving, and to the functions of its namespace.
#[async_trait::async_trait]
pub trait Neighbours: Send + Sync {
    /// Adds what any outgoing request inherits.
    fn annotate(&self, headers: &mut HeaderMap);

    /// Sends a request for an internal host.
    async fn call(&self, request: Request<Body>) -> scission_model::Result<Response<Body>>;
}

#[derive(Clone)]
pub(crate) struct Egress {
    network: Network,
    neighbours: Option<Arc<dyn Neighbours>>,
    output: Output,
    forbidden: ForbiddenHeaderFilter,
    pub was_used: bool,
}

pub(crate) fn is_forbidden(name: &HeaderName) -> bool {
    static FORBIDDEN: [HeaderName; 9] = DEFAULT_FORBIDDEN_HEADERS;
    FORBIDDEN.contains(name)
}

impl Egress {
    pub fn new(setup: &Setup) -> Self {
        Self {
            network: setup.network.clone(),
            neighbours: setup.neighbours.clone(),
            output: setup.output.clone(),
            forbidden: Arc::new(is_forbidden),
            was_used: false,
        }
    }

    /// A `wasi:http` error code has no room for the reason, so that goes to the log.
    fn refuse(&self, why: String, error: Error) -> Error {
        (self.output)(LogStream::Platform, format!("{why}\n").as_bytes());
        error
    }

    async fn connect(&self, allowed: &[AllowedHost], host: &str, port: u16) -> Result<TcpStream, Error> {
        let grant = Grant::find(allowed, host, port);
        let fix = Grant::advice(allowed, host, &port.to_string());
        if grant == Grant::Nothing {
            return Err(self.refuse(format!("a request to {host} was refused; {fix}"), Error::HttpRequestDenied));
        }
        let found = lookup_host((host.trim_matches(['[', ']']), port)).await;
        let found = found.map_err(|error| Error::DnsError { rcode: Some(error.to_string()), info_code: None })?;
        let permitted: Vec<SocketAddr> = found.filter(|address| grant.permits(address.ip())).collect();
        if permitted.is_empty() {
            let why = format!(
                "a request to {host} was refused, as it has no public address, and wildcards match no others; {fix}"
            );
            return Err(self.refuse(why, Error::DestinationIpProhibited));
        }
        let stream = TcpStream::connect(&*permitted).await.map_err(|_| Error::ConnectionRefused)?;
        let _ = stream.set_nodelay(true);
        Ok(stream)
    }

    async fn send(self, mut request: Request<WasiBody>, options: RequestOptions) -> Result<Exchange, Error> {
        if let Some(neighbours) = &self.neighbours {
            neighbours.annotate(request.headers_mut());
            if request.uri().host().and_then(InternalHost::of).is_some() {
                let answering = timeout(
                    options.first_byte_timeout.unwrap_or(Duration::MAX),
                    neighbours.call(request.map(Body::new)),
                );
                let response = answering.await.map_err(|_| Error::ConnectionReadTimeout)?;
                let response = response.map_err(|error| {
                    self.refuse(format!("an internal call failed: {error}"), Error::ConnectionRefused)
                })?;
                let response = response.map(|body| body.map_err(|_| Error::HttpResponseIncomplete).boxed_unsync());
                return Ok((response, Box::new(async { Ok(()) })));
            }
        }
        match &self.network {
            Network::Hosts(allowed) => self.send_to_host(allowed, request, options).await,
            Network::Registries(registries) => match registry::read(registries, request).await {
                Ok(response) => Ok((response, Box::new(async { Ok(()) }))),
                Err(Failure::Refused(why)) => Err(self.refuse(why, Error::HttpRequestDenied)),
                Err(Failure::Failed(why)) => Err(Error::InternalError(Some(why))),
            },
        }
    }

    async fn send_to_host(
        &self,
        allowed: &[AllowedHost],
        mut request: Request<WasiBody>,
        options: RequestOptions,
    ) -> Result<Exchange, Error> {
        let uri = request.uri().clone();
        let secure = uri.scheme() == Some(&Scheme::HTTPS);
        let host = uri.host().ok_or(Error::HttpRequestUriInvalid)?;
        let connecting = self.connect(allowed, host, uri.port_u16().unwrap_or(if secure { 443 } else { 80 }));
        let patience = options.connect_timeout.unwrap_or(CONNECT_TIMEOUT);
        let stream = timeout(patience, connecting).await.map_err(|_| Error::ConnectionTimeout)??;

        *request.uri_mut() = uri.path_and_query().cloned().map_or_else(|| Uri::from_static("/"), Uri::from);
        let answering = async {
            if !secure {
                return exchange(stream, request).await;
            }
            let name = ServerName::try_from(host.trim_matches(['[', ']']).to_owned());
            let connector = TLS.as_ref().map_err(|_| Error::ConfigurationError)?;
            let stream = connector.connect(name.map_err(|_| Error::HttpRequestUriInvalid)?, stream).await;
            let failed = |error| self.refuse(format!("TLS with {host} failed: {error}"), Error::TlsProtocolError);
            exchange(stream.map_err(failed)?, request).await
        };
        match options.first_byte_timeout {
            Some(patience) => timeout(patience, answering).await.map_err(|_| Error::ConnectionReadTimeout)?,
            None => answering.await,
        }
    }
}

async fn exchange(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    request: Request<WasiBody>,
) -> Result<Exchange, Error> {
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
    let connection = wasmtime_wasi::runtime::spawn(connection);
    let response = sender.send_request(request).await?;
    Ok((response.map(|body| body.map_err(Error::from).boxed_unsync()), Box::new(async { Ok(connection.await?) })))
}

impl WasiHttpHooks for Egress {
    fn is_forbidden_header(&mut self, name: &HeaderName) -> bool {
        is_forbidden(name)
    }

    fn forbidden_header_filter(&mut self) -> ForbiddenHeaderFilter {
        self.forbidden.clone()
    }

    fn send_request(
        &mut self,
        request: Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Completion,
    ) -> Box<dyn Future<Output = Result<Exchange, Error>> + Send> {
        self.was_used = true;
        Box::new(self.clone().send(request, options.unwrap_or_default()))
    }
}
