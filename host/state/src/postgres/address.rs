//! Reads the database's URL. Unless it says `sslmode=disable`, the server's certificate and name are verified.

use std::{sync::Arc, time::Duration};

use percent_encoding::percent_decode_str;
use rustls::{
    ClientConfig, RootCertStore,
    pki_types::{CertificateDer, pem::PemObject},
};
use scission_model::{Error, Result};
use tokio_postgres::{Config, config::SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

const EXAMPLE: &str = "postgres://USER:PASSWORD@HOST:5432/DATABASE";
/// The URL's own options override these. A host that is silent leaves time to try the next one, and a connection to
/// a host that has vanished is closed within half a minute.
const DEFAULTS: &str = "application_name=scission&connect_timeout=3&keepalives_idle=15&keepalives_interval=5";
const UNACKNOWLEDGED_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Address {
    pub config: Config,
    pub tls: MakeRustlsConnect,
}

impl Address {
    /// `password` is used if the URL has none. No error quotes the URL, which may hold a password.
    pub fn parse(url: &str, password: Option<&[u8]>) -> Result<Self> {
        let url = url.trim();
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            return Err(Error::invalid(format_args!("the URL must have the form {EXAMPLE}")));
        }
        // The client's parser ends the credentials at the first @, and knows only some of libpq's options for TLS.
        let host = url.find('@').unwrap_or(0);
        let (base, query) = url.split_at(url[host..].find('?').map_or(url.len(), |length| host + length));
        let (mut mode, mut authority, mut options) = ("verify-full", None, vec![DEFAULTS]);
        for option in query.trim_start_matches('?').split('&').filter(|option| !option.is_empty()) {
            match option.split_once('=') {
                Some(("sslmode", value)) => mode = value,
                Some(("sslrootcert", value)) => authority = Some(percent_decode_str(value).decode_utf8_lossy()),
                _ => options.push(option),
            }
        }
        let mut config: Config = format!("{base}?{}", options.join("&")).parse().map_err(|error| {
            let error = Error::wrap_invalid(error);
            Error::invalid(format_args!("{error:#}; write {EXAMPLE}, and percent-encode any @ or % in the password"))
        })?;
        if config.get_hosts().is_empty() {
            return Err(Error::invalid(format_args!("the URL has no host; write {EXAMPLE}")));
        }
        if let Some(password) = password.filter(|_| config.get_password().is_none()) {
            config.password(password);
        }
        if config.get_tcp_user_timeout().is_none() {
            config.tcp_user_timeout(UNACKNOWLEDGED_TIMEOUT);
        }
        let (ssl_mode, roots) = match (mode, authority.as_deref()) {
            ("disable", None) => (SslMode::Disable, RootCertStore::empty()),
            ("disable", Some(_)) => {
                return Err(Error::invalid("sslrootcert has no effect with sslmode=disable; remove one of them"));
            }
            ("require" | "verify-full", None | Some("system")) => (SslMode::Require, system_roots()?),
            ("require" | "verify-full", Some(file)) => (SslMode::Require, roots_in(file)?),
            _ => {
                return Err(Error::invalid(format_args!(
                    "sslmode={mode} is not supported, since TLS always verifies the server's certificate and name; \
                     use sslmode=verify-full, with sslrootcert=FILE for a private authority, or sslmode=disable"
                )));
            }
        };
        config.ssl_mode(ssl_mode);
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let versions = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let mut tls = versions.map_err(Error::wrap_internal)?.with_root_certificates(roots).with_no_client_auth();
        // The server insists on this with sslnegotiation=direct.
        tls.alpn_protocols = vec![b"postgresql".into()];
        Ok(Self { config, tls: MakeRustlsConnect::new(tls) })
    }
}

fn system_roots() -> Result<RootCertStore> {
    roots_of(rustls_native_certs::load_native_certs().certs).ok_or_else(|| {
        Error::invalid("this system trusts no certificate authority; add sslrootcert=FILE to the database's URL")
    })
}

fn roots_in(file: &str) -> Result<RootCertStore> {
    let certificates = CertificateDer::pem_file_iter(file).and_then(Iterator::collect);
    let certificates =
        certificates.map_err(|error| Error::invalid(format_args!("cannot read sslrootcert {file:?}: {error}")))?;
    roots_of(certificates).ok_or_else(|| {
        Error::invalid(format_args!("sslrootcert {file:?} has no certificate; give the authority's, in PEM"))
    })
}

fn roots_of(certificates: Vec<CertificateDer<'static>>) -> Option<RootCertStore> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    (!roots.is_empty()).then_some(roots)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_urls_own_password_and_options_come_first() {
        let config = |url| Address::parse(url, Some(b"variable")).unwrap().config;
        let own = config("postgres://me:a?b%40&c@db/state?sslmode=disable&connect_timeout=9");
        assert_eq!((own.get_password(), own.get_dbname()), (Some(&b"a?b@&c"[..]), Some("state")));
        assert_eq!((own.get_ssl_mode(), own.get_connect_timeout()), (SslMode::Disable, Some(&Duration::from_secs(9))));
        assert_eq!(config("postgresql://me@db?sslmode=disable\n").get_password(), Some(&b"variable"[..]));
    }

    #[test]
    fn a_bad_url_is_explained_without_its_password() {
        for (url, expected) in [
            ("mysql://me:hunter2@db", "postgres://USER"),
            ("host=db password=hunter2", "postgres://USER"),
            ("postgres://me:hunter2@/state", "no host"),
            ("postgres://me:hunter2@db:port", "`port`"),
            ("postgres://me:hunter2@db?sslcert=me.pem", "`sslcert`"),
            ("postgres://me:hunter2@db?sslmode=prefer", "sslmode=verify-full"),
            ("postgres://me:hunter2@db?sslmode=verify-ca", "sslmode=verify-full"),
            ("postgres://me:hunter2@db?sslmode=disable&sslrootcert=ca.pem", "remove one"),
            ("postgres://me:hunter2@db?sslrootcert=no%20such.pem", "cannot read sslrootcert \"no such.pem\""),
            ("postgres://me:hunter2@db?sslrootcert=Cargo.toml", "has no certificate"),
        ] {
            let error = Address::parse(url, None).err().unwrap();
            assert!(!error.is_transient() && error.message.contains(expected), "{url}: {error}");
            assert!(!format!("{error:#}").contains("hunter2"), "{error:#}");
        }
    }
}
