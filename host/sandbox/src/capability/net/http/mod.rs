//! Outgoing HTTP: to a function's neighbours, to the hosts that it is granted, or to a builder's registries.

mod attempt;
mod download;
mod http1;
mod http2;
mod path;
mod pool;
mod replay;
mod send;

use std::{collections::VecDeque, sync::Arc, time::Duration};

use axum::body::Body;
use http::{HeaderName, Request, header::HOST};
use http_body_util::BodyExt;
use parking_lot::Mutex;
use scission_model::{InternalHost, LogStream, text::truncate};
use tokio::time::timeout;
use wasmtime_wasi_http::{Error, ForbiddenHeaderFilter, RequestOptions, WasiBody, WasiHttpHooks};

pub(super) use self::path::is_direct;
pub use self::{
    download::{DownloadError, download},
    pool::ConnectionPool,
};
use super::{
    connect::{Failure, unbracketed},
    fields::{Completion, Exchange, is_forbidden_outgoing},
    grant::{NetGrant, Network},
    registry,
    sockets::MAX_NAME_BYTES,
    tls::{Fault, HeldConfig},
};
use crate::capability::Output;

const MAX_TLS_FAILURES: usize = 64;

#[derive(Clone)]
pub(super) struct Egress {
    grant: NetGrant,
    output: Output,
    forbidden: ForbiddenHeaderFilter,
    config: Option<HeldConfig>,
    /// Stands in for the URL's host in TLS.
    server_name: Option<Arc<str>>,
    /// By host, with the latest first.
    tls_failures: Arc<Mutex<VecDeque<(String, Fault)>>>,
    pub was_used: bool,
}

impl Egress {
    pub fn new(grant: NetGrant, output: Output) -> Self {
        let forbidden = Arc::new(is_forbidden_outgoing);
        Self {
            grant,
            output,
            forbidden,
            config: None,
            server_name: None,
            tls_failures: Arc::default(),
            was_used: false,
        }
    }

    pub fn use_tls(&mut self, config: Option<HeldConfig>, server_name: Option<String>) {
        // Cut short, a name that is too long is still too long, and is refused.
        let server_name = server_name.map(|name| name.chars().take(2 * MAX_NAME_BYTES).collect::<String>().into());
        (self.config, self.server_name) = (config, server_name);
    }

    pub fn has_tls_settings(&self) -> bool {
        self.config.is_some() || self.server_name.is_some()
    }

    pub fn tls_failure(&self, host: &str) -> Option<Fault> {
        let failures = self.tls_failures.lock();
        failures
            .iter()
            .find(|(failed, _)| failed.eq_ignore_ascii_case(unbracketed(host)))
            .map(|(_, fault)| fault.clone())
    }

    pub fn report_unverified(&self, name: &str) {
        if matches!(&self.grant.network, Network::Hosts(_, pool) if pool.is_first_unverified()) {
            let mut name = if name.is_empty() { "a server" } else { name }.to_owned();
            truncate(&mut name, MAX_NAME_BYTES);
            let risk =
                "so anyone on the way can read and change what is sent; give the client the server's authority instead";
            self.log(format!("TLS verification is off for {}, {risk}", name.escape_debug()));
        }
    }

    fn log(&self, line: String) {
        (self.output)(LogStream::Platform, (line + "\n").as_bytes());
    }

    /// A `wasi:http` error code has no room for the reason, so that goes to the log.
    fn refuse(&self, why: String, error: Error) -> Error {
        self.log(why);
        error
    }

    fn report(&self, host: &str, Failure { cause, code, tls }: Failure) -> Error {
        if let Some(fault) = tls {
            let mut failures = self.tls_failures.lock();
            failures.push_front((unbracketed(host).into(), *fault));
            failures.truncate(MAX_TLS_FAILURES);
        }
        self.refuse(format!("a request to {host} failed: {cause}"), code)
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
            Network::Nothing => Err(Error::HttpRequestDenied),
            Network::Hosts(allowed, pool) => self.send_to_host(allowed, pool, request, options).await,
            Network::Registries(registries) => match registry::read(registries, request).await {
                Ok(response) => Ok((response, Box::new(async { Ok(()) }))),
                Err(refusal @ (registry::Failure::NotARead(..) | registry::Failure::PrivateRedirect(_))) => {
                    Err(self.refuse(refusal.to_string(), Error::HttpRequestDenied))
                }
                Err(failure) => Err(Error::InternalError(Some(failure.to_string()))),
            },
        }
    }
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
        let mut egress = self.clone();
        if let Some((neighbours, output)) = self.grant.neighbours.as_ref().map(|link| link.for_current_request()) {
            (egress.grant.neighbours, egress.output) = (Some(neighbours), output);
        }
        Box::new(egress.send(request, options.unwrap_or_default()))
    }
}
