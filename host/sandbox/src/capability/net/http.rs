//! Outgoing HTTP. The host resolves the name, filters the addresses, and connects to one that
//! passed, so a name cannot resolve to another address between the check and the connection.
//! Only the URL decides where a request goes; its `Host` header never does.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use axum::body::Body;
use http::{HeaderName, Request, Uri, header::HOST, request::Parts, uri::Scheme};
use http_body_util::BodyExt;
use hyper_util::rt::TokioIo;
use scission_model::{AllowedHost, Grant, InternalHost, LogStream};
use tokio::time::timeout;
use wasmtime_wasi_http::{Error, ForbiddenHeaderFilter, RequestOptions, WasiBody, WasiHttpHooks};

use super::{
    connect::{Failure, Stream, dial, resolve, secure},
    fields::{Completion, Exchange, is_forbidden_outgoing, without_host},
    grant::{NetGrant, Network},
    proxy::{self, Proxy},
    registry,
};
use crate::capability::Output;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// How a request that its grant allows will reach its server.
enum Path {
    Direct(Vec<SocketAddr>),
    /// The proxy opens a tunnel to this `HOST:PORT`.
    Tunnel(Proxy, String),
    /// The proxy is given the request itself.
    Forward(Proxy),
}

impl Path {
    /// With a `tls_name`, the stream is encrypted, and the server has proved that it has this name.
    async fn open(&self, tls_name: Option<&str>) -> Result<Stream, Failure> {
        let stream = match self {
            Self::Direct(addresses) => dial(addresses).await?,
            Self::Tunnel(proxy, target) => proxy.tunnel(target).await?,
            Self::Forward(proxy) => proxy.connect().await?,
        };
        match tls_name {
            Some(name) => secure(stream, name).await,
            None => Ok(stream),
        }
    }
}

#[derive(Clone)]
pub(super) struct Egress {
    grant: NetGrant,
    output: Output,
    forbidden: ForbiddenHeaderFilter,
    pub was_used: bool,
}

impl Egress {
    pub fn new(grant: NetGrant, output: Output) -> Self {
        Self { grant, output, forbidden: Arc::new(is_forbidden_outgoing), was_used: false }
    }

    /// A `wasi:http` error code has no room for the reason, so that goes to the log.
    fn refuse(&self, why: String, error: Error) -> Error {
        (self.output)(LogStream::Platform, format!("{why}\n").as_bytes());
        error
    }

    fn report(&self, host: &str, Failure { cause, code }: Failure) -> Error {
        self.refuse(format!("a request to {host} failed: {cause}"), code)
    }

    /// Checks the grant, and chooses between a direct connection and the operator's proxy.
    async fn find_path(&self, allowed: &[AllowedHost], head: &Parts, host: &str, port: u16) -> Result<Path, Error> {
        let grant = Grant::find(allowed, host, port);
        let fix = Grant::advice(allowed, host, &port.to_string());
        let refuse =
            |why: &str, error: Error| self.refuse(format!("a request to {host} was refused{why}; {fix}"), error);
        if grant == Grant::Nothing {
            return Err(refuse("", Error::HttpRequestDenied));
        }
        let Some(proxy) = Proxy::for_url(&head.uri) else {
            let mut found = resolve(host, port).await.map_err(|failure| self.report(host, failure))?;
            found.retain(|address| grant.permits(address.ip()));
            if found.is_empty() {
                let why = ", as it has no public address, and wildcards match no others";
                return Err(refuse(why, Error::DestinationIpProhibited));
            }
            return Ok(Path::Direct(found));
        };
        // A grant of every address needs no lookup, which matters where only the proxy can resolve outside names.
        let found = match grant {
            Grant::AllAddresses => Vec::new(),
            _ => resolve(host, port).await.unwrap_or_default(),
        };
        let is_confined = Grant::is_confined(allowed);
        if !proxy::may_name(grant, host, &found) || (is_confined && found.is_empty()) {
            let why = ", as this server cannot tell that the proxy would reach only public addresses";
            return Err(refuse(why, Error::DestinationIpProhibited));
        }
        // The proxy's own lookup could give another answer, which must not help a namespace past the operator's bar.
        let pinned = found.iter().min_by_key(|address| address.is_ipv6()).filter(|_| is_confined);
        Ok(match pinned {
            Some(address) => Path::Tunnel(proxy, address.to_string()),
            None if proxy::can_forward(head, host, port) => Path::Forward(proxy),
            None => Path::Tunnel(proxy, format!("{host}:{port}")),
        })
    }

    async fn send(self, mut request: Request<WasiBody>, options: RequestOptions) -> Result<Exchange, Error> {
        // Wasmtime puts the URL's host first, and then any that the guest has set.
        if let Some(host) = request.headers().get_all(HOST).iter().next_back().cloned() {
            request.headers_mut().insert(HOST, host);
        }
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
                Err(refusal @ (registry::Failure::NotARead(..) | registry::Failure::PrivateRedirect(_))) => {
                    Err(self.refuse(refusal.to_string(), Error::HttpRequestDenied))
                }
                Err(failure) => Err(Error::InternalError(Some(failure.to_string()))),
            },
        }
    }

    async fn send_to_host(
        &self,
        allowed: &[AllowedHost],
        request: Request<WasiBody>,
        options: RequestOptions,
    ) -> Result<Exchange, Error> {
        let (mut head, body) = request.into_parts();
        let uri = head.uri.clone();
        let is_secure = uri.scheme() == Some(&Scheme::HTTPS);
        let host = uri.host().ok_or(Error::HttpRequestUriInvalid)?;
        let port = uri.port_u16().unwrap_or(if is_secure { 443 } else { 80 });
        let report = |failure: Failure| self.report(host, failure);

        let connecting = async {
            let path = self.find_path(allowed, &head, host, port).await?;
            let stream = path.open(is_secure.then_some(host)).await.map_err(report)?;
            Ok::<_, Error>((path, stream))
        };
        let limit = options.connect_timeout.unwrap_or(CONNECT_TIMEOUT);
        let (path, stream) = timeout(limit, connecting).await.map_err(|_| {
            report(Failure { cause: format!("no connection was made in {limit:?}"), code: Error::ConnectionTimeout })
        })??;

        match &path {
            Path::Forward(proxy) => proxy.authorize(&mut head.headers),
            _ => head.uri = uri.path_and_query().cloned().map_or_else(|| Uri::from_static("/"), Uri::from),
        }
        let answering = exchange(stream, Request::from_parts(head, body));
        let answered = match options.first_byte_timeout {
            Some(limit) => timeout(limit, answering).await.map_err(|_| Error::ConnectionReadTimeout)?,
            None => answering.await,
        };
        let (response, completion) = answered.map_err(report)?;
        if matches!(path, Path::Forward(_)) {
            proxy::check_forwarded(&response).map_err(report)?;
        }
        Ok((response, completion))
    }
}

async fn exchange(stream: Stream, request: Request<WasiBody>) -> Result<Exchange, Failure> {
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
    let connection = wasmtime_wasi::runtime::spawn(connection);
    let response = without_host(sender.send_request(request).await?);
    Ok((response.map(|body| body.map_err(Error::from).boxed_unsync()), Box::new(async { Ok(connection.await?) })))
}

impl WasiHttpHooks for Egress {
    fn is_forbidden_header(&mut self, name: &HeaderName) -> bool {
        is_forbidden_outgoing(name)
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
