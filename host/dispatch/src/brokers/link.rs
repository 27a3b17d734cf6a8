//! Connecting to a broker. Its name is resolved once, and only an address that the guard permits is dialled.

use std::{fmt, net::SocketAddr, sync::Arc, time::Duration};

use rustls::{
    ClientConfig, RootCertStore,
    pki_types::{CertificateDer, PrivateKeyDer, ServerName, pem::PemObject},
};
use scission_model::{BrokerEndpoint, Error, ErrorKind, Grant, Result};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpStream, lookup_host},
    sync::OnceCell,
    time::timeout,
};
use tokio_rustls::TlsConnector;

/// How long a broker may take over one step, such as a handshake or a confirmation.
pub(super) const STEP_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// Runs one step within its time. `what` completes "cannot".
pub(super) async fn step<T, E: fmt::Display>(what: &str, work: impl Future<Output = Result<T, E>>) -> Result<T> {
    match timeout(STEP_TIMEOUT, work).await {
        Ok(outcome) => outcome.map_err(|error| Error::unavailable(format_args!("cannot {what}: {error}"))),
        Err(_) => Err(Error::unavailable(format_args!("cannot {what}: no answer came in {STEP_TIMEOUT:?}"))),
    }
}

pub(super) struct Link {
    pub(super) endpoint: BrokerEndpoint,
    grant: Grant,
    /// The tenant's own authorities.
    roots: Option<Arc<RootCertStore>>,
}

impl Link {
    pub(super) fn new(endpoint: BrokerEndpoint, may_reach_private: bool) -> Result<Self> {
        let grant = if may_reach_private { Grant::AllAddresses } else { Grant::PublicAddresses };
        let roots = endpoint.ca.as_deref().map(parse_roots).transpose()?;
        Ok(Self { endpoint, grant, roots })
    }

    pub(super) async fn dial(&self) -> Result<TcpStream> {
        let found = step("resolve its name", lookup_host((self.endpoint.host.as_str(), self.endpoint.port))).await?;
        let mut failure = Error::unavailable("its name has no address");
        for address in permitted(self.grant, found.collect())? {
            match step("connect", TcpStream::connect(address)).await {
                Ok(stream) => return stream.set_nodelay(true).map(|()| stream).map_err(Error::wrap_unavailable),
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    /// Starts TLS, and verifies the broker's certificate against the name in its URL.
    pub(super) async fn secure(&self, stream: TcpStream) -> Result<Box<dyn Stream>> {
        let name = ServerName::try_from(self.endpoint.host.clone()).map_err(Error::wrap_invalid)?;
        let connector = TlsConnector::from(Arc::new(self.tls_config().await?));
        let secured = step("start TLS", connector.connect(name, stream)).await.map_err(|error| {
            Error::unavailable(format_args!("{error}; check the port, the name, and the authority in the setting ca"))
        })?;
        Ok(Box::new(secured))
    }

    async fn tls_config(&self) -> Result<ClientConfig> {
        let roots = match &self.roots {
            Some(own) => own.clone(),
            None => system_roots().await?,
        };
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let builder = builder.map_err(Error::wrap_internal)?.with_root_certificates(roots);
        let Some((cert, key)) = &self.endpoint.identity else { return Ok(builder.with_no_client_auth()) };
        // The parser's errors quote the text, so they are left out.
        let bad = || Error::invalid("cert and key are not a certificate and its unencrypted key, in PEM; replace them");
        let chain =
            CertificateDer::pem_slice_iter(cert.as_bytes()).collect::<Result<Vec<_>, _>>().map_err(|_| bad())?;
        let key = PrivateKeyDer::from_pem_slice(key.as_bytes()).map_err(|_| bad())?;
        builder.with_client_auth_cert(chain, key).map_err(|_| bad())
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let BrokerEndpoint { host, port, .. } = &self.endpoint;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}

fn permitted(grant: Grant, mut addresses: Vec<SocketAddr>) -> Result<Vec<SocketAddr>> {
    let has_any = !addresses.is_empty();
    addresses.retain(|address| grant.permits(address.ip()));
    if has_any && addresses.is_empty() {
        let message = "its address is private; use a public one, or ask the operator for --private-hosts";
        return Err(Error::new(ErrorKind::Forbidden, message));
    }
    Ok(addresses)
}

fn parse_roots(pem: &str) -> Result<Arc<RootCertStore>> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(CertificateDer::pem_slice_iter(pem.as_bytes()).map_while(Result::ok));
    if roots.is_empty() {
        return Err(Error::invalid("the setting ca has no certificate; give the authority's certificate, in PEM"));
    }
    Ok(Arc::new(roots))
}

async fn system_roots() -> Result<Arc<RootCertStore>> {
    static ROOTS: OnceCell<Arc<RootCertStore>> = OnceCell::const_new();
    let load = || {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        Arc::new(roots)
    };
    ROOTS.get_or_try_init(|| tokio::task::spawn_blocking(load)).await.cloned().map_err(Error::wrap_internal)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_confined_namespace_keeps_only_the_public_addresses_of_a_name() {
        let [private, public] = ["10.0.0.1:4222", "93.184.216.34:4222"].map(|text| text.parse::<SocketAddr>().unwrap());
        assert_eq!(permitted(Grant::PublicAddresses, vec![private, public]), Ok(vec![public]));
        assert_eq!(permitted(Grant::PublicAddresses, vec![private]).unwrap_err().kind, ErrorKind::Forbidden);
        assert_eq!(permitted(Grant::AllAddresses, vec![private]), Ok(vec![private]));
    }
}
