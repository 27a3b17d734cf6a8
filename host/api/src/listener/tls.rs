//! The certificate and key of a port that speaks TLS. They follow their files, and are always a pair that matches.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Weak},
    thread::{self, sleep},
    time::Duration,
};

use arc_swap::ArcSwap;
use rustls::{
    ServerConfig,
    crypto::CryptoProvider,
    pki_types::{
        CertificateDer, PrivateKeyDer,
        pem::{self, PemObject},
    },
    server::{ClientHello, ResolvesServerCert},
    sign::CertifiedKey,
};
use scission_model::{Error, Result};
use tokio_rustls::TlsAcceptor;

/// Reading two small files is cheap. Unlike notifications and timestamps, it notices every way of replacing them.
const CHECK_INTERVAL: Duration = Duration::from_secs(1);
/// Changed files must stay the same for this long, so that a chain is not taken while it is half written.
const SETTLING_TIME: Duration = Duration::from_millis(250);

#[derive(Clone)]
pub struct Tls(ServerConfig);

impl Tls {
    /// The files are watched for as long as any port uses them.
    pub fn from_pem(certificates: &Path, key: &Path) -> Result<Self> {
        let provider = CryptoProvider::get_default().ok_or_else(|| Error::internal("TLS has no provider"))?;
        let files = Files { certificates: certificates.into(), key: key.into(), provider };
        let contents = files.read();
        let current = Arc::new(Current(ArcSwap::from_pointee(files.parse(&contents)?)));
        // A pipe can be read only once.
        if certificates.is_file() && key.is_file() {
            let current = Arc::downgrade(&current);
            let watcher = thread::Builder::new().name("certificate".into());
            watcher.spawn(move || files.watch(contents, &current)).map_err(Error::wrap_internal)?;
        }
        let config = ServerConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions();
        Ok(Self(config.map_err(Error::wrap_internal)?.with_no_client_auth().with_cert_resolver(current)))
    }

    pub(super) fn into_acceptor(self, offers_http2: bool) -> TlsAcceptor {
        let Self(mut config) = self;
        if offers_http2 {
            // A client that names none of these is refused, so HTTP/1.0 has to be listed too.
            config.alpn_protocols = ["h2", "http/1.1", "http/1.0"].map(Vec::from).into();
        }
        Arc::new(config).into()
    }
}

#[derive(Debug)]
struct Current(ArcSwap<CertifiedKey>);

impl ResolvesServerCert for Current {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(self.0.load_full())
    }
}

struct Files {
    certificates: PathBuf,
    key: PathBuf,
    provider: &'static CryptoProvider,
}

/// Each file's bytes, or why it cannot be read.
#[derive(PartialEq)]
struct Contents {
    certificates: Result<Vec<u8>, String>,
    key: Result<Vec<u8>, String>,
}

impl Files {
    fn read(&self) -> Contents {
        let read = |path| fs::read(path).map_err(|error| error.to_string());
        Contents { certificates: read(&self.certificates), key: read(&self.key) }
    }

    fn parse(&self, contents: &Contents) -> Result<CertifiedKey> {
        let chain = decode(&self.certificates, &contents.certificates, "certificates", |pem| {
            let chain = CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>()?;
            if chain.is_empty() { Err(pem::Error::NoItemsFound) } else { Ok(chain) }
        })?;
        let key = decode(&self.key, &contents.key, "an unencrypted key", PrivateKeyDer::from_pem_slice)?;
        CertifiedKey::from_der(chain, key, self.provider)
            .map_err(|error| Error::invalid(format_args!("the key and the certificate do not go together: {error}")))
    }

    /// Each new state of the files is tried, and logged, once.
    fn watch(&self, mut tried: Contents, current: &Weak<Current>) {
        loop {
            sleep(CHECK_INTERVAL);
            let Some(current) = current.upgrade() else { return };
            let contents = self.read();
            if contents == tried {
                continue;
            }
            sleep(SETTLING_TIME);
            if contents != self.read() {
                continue;
            }
            match self.parse(&contents) {
                Ok(pair) => {
                    current.0.store(Arc::new(pair));
                    tracing::info!(
                        "new connections get the certificate that is now in {}",
                        self.certificates.display()
                    );
                }
                Err(error) => {
                    tracing::warn!("the TLS files have changed, but the old certificate stays in use: {error}")
                }
            }
            tried = contents;
        }
    }
}

fn decode<T>(
    path: &Path,
    contents: &Result<Vec<u8>, String>,
    what: &str,
    parse: impl FnOnce(&[u8]) -> Result<T, pem::Error>,
) -> Result<T> {
    let path = path.display();
    let bytes = contents.as_ref().map_err(|error| Error::invalid(format_args!("cannot read {path}: {error}")))?;
    parse(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
        .map_err(|error| Error::invalid(format_args!("{path} does not hold {what} in PEM: {error}")))
}
