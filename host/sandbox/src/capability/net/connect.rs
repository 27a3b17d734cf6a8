//! The steps that open an outgoing connection. Each says why it failed. None checks a grant.

use std::{error::Error as StdError, io, net::SocketAddr, sync::Arc};

use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpStream, lookup_host},
};
use tokio_rustls::{TlsConnector, client::TlsStream};
use wasmtime_wasi_http::Error;

use super::tls::{ErrorKind, Fault, Handshake, Trust};
use crate::error::GuestError;

pub(super) trait Io: AsyncRead + AsyncWrite + Send + Unpin {
    /// The socket beneath, unless the stream is a tunnel.
    fn socket(&self) -> Option<&TcpStream>;
}

impl Io for TcpStream {
    fn socket(&self) -> Option<&TcpStream> {
        Some(self)
    }
}

impl Io for TlsStream<Stream> {
    fn socket(&self) -> Option<&TcpStream> {
        self.get_ref().0.socket()
    }
}

impl Io for TokioIo<Upgraded> {
    fn socket(&self) -> Option<&TcpStream> {
        None
    }
}

pub(super) type Stream = Box<dyn Io>;

/// The guest gets the code. Most codes have no room for a cause, so that goes to the function's log.
pub(super) struct Failure {
    pub cause: String,
    pub code: Error,
    pub tls: Option<Box<Fault>>,
}

impl Failure {
    pub fn new(cause: String, code: Error) -> Self {
        Self { cause, code, tls: None }
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        let code = match fault.kind {
            ErrorKind::InvalidInput | ErrorKind::Alert | ErrorKind::Protocol => Error::TlsProtocolError,
            _ => Error::TlsCertificateError,
        };
        Self { cause: fault.message.clone(), code, tls: Some(fault.into()) }
    }
}

impl From<GuestError> for Failure {
    fn from(error: GuestError) -> Self {
        Self::new(format!("there is no memory for it: {error}"), Error::ConnectionLimitReached)
    }
}

impl From<hyper::Error> for Failure {
    fn from(error: hyper::Error) -> Self {
        // In TLS 1.3, a server refuses the client's certificate only after the handshake has ended.
        if let Some(refusal) = error.source().and_then(|source| source.downcast_ref()).and_then(tls_error) {
            return Fault::from(refusal).into();
        }
        let cause = error.source().map_or_else(|| error.to_string(), |source| format!("{error}: {source}"));
        Self::new(cause, error.into())
    }
}

fn tls_error(error: &io::Error) -> Option<&rustls::Error> {
    error.get_ref()?.downcast_ref()
}

/// Removes the brackets that a URL puts around an IPv6 address.
pub(super) fn unbracketed(host: &str) -> &str {
    host.trim_matches(['[', ']'])
}

pub(super) async fn resolve(host: &str, port: u16) -> Result<Vec<SocketAddr>, Failure> {
    match lookup_host((unbracketed(host), port)).await {
        Ok(found) => Ok(found.collect()),
        Err(error) => Err(Failure::new(
            format!("the name was not found: {error}"),
            Error::DnsError { rcode: Some(error.to_string()), info_code: None },
        )),
    }
}

pub(super) async fn dial(addresses: &[SocketAddr]) -> Result<Stream, Failure> {
    let stream = TcpStream::connect(addresses).await.map_err(|error| {
        let is_late = error.kind() == io::ErrorKind::TimedOut;
        Failure::new(
            format!("cannot connect: {error}"),
            if is_late { Error::ConnectionTimeout } else { Error::ConnectionRefused },
        )
    })?;
    let _ = stream.set_nodelay(true);
    Ok(Box::new(stream))
}

/// Starts TLS with the server of this name, and also returns whether it chose HTTP/2.
pub(super) async fn secure(
    stream: Stream,
    trust: &Arc<Trust>,
    name: &str,
    offers_http2: bool,
) -> Result<(Stream, bool), Failure> {
    let protocols = if offers_http2 { vec![b"h2".into(), b"http/1.1".into()] } else { Vec::new() };
    let Handshake { config, name, verifier } = trust.handshake(name, true, protocols)?;
    let stream = TlsConnector::from(config).connect(name, stream).await.map_err(|error| match tls_error(&error) {
        Some(error) => verifier.explain(error),
        None => Fault {
            kind: ErrorKind::Protocol,
            message: format!("the server ended the TLS handshake: {error}"),
            alert: None,
        },
    })?;
    let is_http2 = stream.get_ref().1.alpn_protocol() == Some(b"h2");
    Ok((Box::new(stream), is_http2))
}
