//! Outgoing HTTP. The host resolves the name, filters the addresses, and connects to one that
//! passed, so a name cannot resolve to another address between the check and the connection.

use std::{
    net::SocketAddr,
    sync::{Arc, LazyLock},
    time::Duration,
};

use axum::body::Body;
use http::{HeaderName, Request, Response, Uri, uri::Scheme};
use http_body_util::BodyExt;
use hyper_util::rt::TokioIo;
use rustls::{ClientConfig, pki_types::ServerName};
use rustls_platform_verifier::ConfigVerifierExt;
use scission_model::{AllowedHost, Grant, InternalHost, LogStream};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpStream, lookup_host},
    time::timeout,
};
use tokio_rustls::TlsConnector;
use wasmtime_wasi_http::{
    DEFAULT_FORBIDDEN_HEADERS, Error, ForbiddenHeaderFilter, RequestOptions, WasiBody, WasiHttpHooks,
};

use super::{
    grant::{NetGrant, Network},
    registry::{self, Failure},
};
use crate::capability::Output;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

static TLS: LazyLock<Result<TlsConnector, rustls::Error>> =
    LazyLock::new(|| ClientConfig::with_platform_verifier().map(|config| Arc::new(config).into()));

type Completion = Box<dyn Future<Output = Result<(), Error>> + Send>;
type Exchange = (Response<WasiBody>, Completion);

#[derive(Clone)]
pub(super) struct Egress {
    grant: NetGrant,
    output: Output,
    forbidden: ForbiddenHeaderFilter,
    pub was_used: bool,
}

/// Whether guests may neither see nor set the header, such as `connection`.
pub fn is_forbidden(name: &HeaderName) -> bool {
    static FORBIDDEN: [HeaderName; 9] = DEFAULT_FORBIDDEN_HEADERS;
    FORBIDDEN.contains(name)
}

impl Egress {
    pub fn new(grant: NetGrant, output: Output) -> Self {
        Self { grant, output, forbidden: Arc::new(is_forbidden), was_used: false }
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
        if let Some(neighbours) = &self.grant.neighbours {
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
        match &self.grant.network {
            Network::Hosts(allowed) => self.send_to_host(allowed, request, options).await,
            Network::Registries(registries) => match registry::read(registries, request).await {
                Ok(response) => Ok((response, Box::new(async { Ok(()) }))),
                Err(refusal @ (Failure::NotARead(..) | Failure::PrivateRedirect(_))) => {
                    Err(self.refuse(refusal.to_string(), Error::HttpRequestDenied))
                }
                Err(failure) => Err(Error::InternalError(Some(failure.to_string()))),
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
        let limit = options.connect_timeout.unwrap_or(CONNECT_TIMEOUT);
        let stream = timeout(limit, connecting).await.map_err(|_| Error::ConnectionTimeout)??;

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
            Some(limit) => timeout(limit, answering).await.map_err(|_| Error::ConnectionReadTimeout)?,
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
