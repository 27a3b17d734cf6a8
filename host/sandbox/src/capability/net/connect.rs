//! The steps that open an outgoing connection. Each says why it failed. None checks a grant.

use std::{
    error::Error as StdError,
    io,
    net::SocketAddr,
    sync::{Arc, LazyLock},
};

use rustls::{ClientConfig, RootCertStore, pki_types::ServerName};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpStream, lookup_host},
};
use tokio_rustls::TlsConnector;
use wasmtime_wasi_http::Error;

static TLS: LazyLock<TlsConnector> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    Arc::new(ClientConfig::builder().with_root_certificates(roots).with_no_client_auth()).into()
});

pub(super) trait Io: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}

pub(super) type Stream = Box<dyn Io>;

/// The guest gets the code. Most codes have no room for a cause, so that goes to the function's log.
pub(super) struct Failure {
    pub cause: String,
    pub code: Error,
}

impl From<hyper::Error> for Failure {
    fn from(error: hyper::Error) -> Self {
        let cause = error.source().map_or_else(|| error.to_string(), |source| format!("{error}: {source}"));
        Self { cause, code: error.into() }
    }
}

/// Removes the brackets that a URL puts around an IPv6 address.
pub(super) fn unbracketed(host: &str) -> &str {
    host.trim_matches(['[', ']'])
}

pub(super) async fn resolve(host: &str, port: u16) -> Result<Vec<SocketAddr>, Failure> {
    match lookup_host((unbracketed(host), port)).await {
        Ok(found) => Ok(found.collect()),
        Err(error) => Err(Failure {
            cause: format!("the name was not found: {error}"),
            code: Error::DnsError { rcode: Some(error.to_string()), info_code: None },
        }),
    }
}

pub(super) async fn dial(addresses: &[SocketAddr]) -> Result<Stream, Failure> {
    let stream = TcpStream::connect(addresses).await.map_err(|error| Failure {
        cause: format!("cannot connect: {error}"),
        code: if error.kind() == io::ErrorKind::TimedOut { Error::ConnectionTimeout } else { Error::ConnectionRefused },
    })?;
    let _ = stream.set_nodelay(true);
    Ok(Box::new(stream))
}

/// Starts TLS, and checks that the certificate is for `host`.
pub(super) async fn secure(stream: Stream, host: &str) -> Result<Stream, Failure> {
    let name = ServerName::try_from(unbracketed(host).to_owned()).map_err(|error| Failure {
        cause: format!("TLS cannot use the name: {error}"),
        code: Error::HttpRequestUriInvalid,
    })?;
    let stream = TLS.connect(name, stream).await.map_err(|error| {
        let code = match error.get_ref().and_then(|inner| inner.downcast_ref::<rustls::Error>()) {
            Some(rustls::Error::InvalidCertificate(_)) => Error::TlsCertificateError,
            _ => Error::TlsProtocolError,
        };
        Failure { cause: format!("TLS could not start: {error}"), code }
    })?;
    Ok(Box::new(stream))
}
