//! The certificate and key of a port that speaks TLS.

use std::{path::Path, sync::Arc};

use rustls::{
    ServerConfig,
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use scission_model::{Error, Result};
use tokio_rustls::TlsAcceptor;

#[derive(Clone)]
pub struct Tls(pub(super) TlsAcceptor);

impl Tls {
    pub fn from_pem(certificates: &Path, key: &Path) -> Result<Self> {
        let unreadable = |path: &Path, what, error| {
            Error::invalid(format_args!("{} does not hold {what} in PEM: {error}", path.display()))
        };
        let chain = CertificateDer::pem_file_iter(certificates).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let chain = chain.map_err(|error| unreadable(certificates, "certificates", error))?;
        let key = PrivateKeyDer::from_pem_file(key).map_err(|error| unreadable(key, "an unencrypted key", error))?;
        let provider = CryptoProvider::get_default().ok_or_else(|| Error::internal("TLS has no provider"))?;
        let config = ServerConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions();
        let config = config.map_err(Error::wrap_internal)?.with_no_client_auth().with_single_cert(chain, key);
        let config = config
            .map_err(|error| Error::invalid(format_args!("the key and the certificate do not go together: {error}")))?;
        Ok(Self(Arc::new(config).into()))
    }
}
