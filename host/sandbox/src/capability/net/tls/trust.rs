//! Which servers a client accepts, and what it presents to them.

use std::sync::{Arc, LazyLock};

use aws_lc_rs::digest::{Context, SHA256, SHA256_OUTPUT_LEN, digest};
use rustls::{
    ClientConfig, SupportedProtocolVersion,
    client::Resumption,
    crypto::{CryptoProvider, aws_lc_rs::default_provider},
    pki_types::{CertificateDer, PrivateKeyDer, ServerName, pem::PemObject},
    sign::{CertifiedKey, SingleCertAndKey},
    version::{TLS12, TLS13},
};
use scission_crypto::Chain;
use scission_model::MIB;

use super::{
    fault::Fault,
    verifier::Verifier,
    wit::{Identity, Settings, Verification, Version},
};

const MAX_PEM_BYTES: usize = 4 * MIB as usize;
const MAX_PINS: usize = 256;
/// Of the roots that are parsed for one handshake. Far fewer share a name in any real set.
const MAX_CANDIDATE_BYTES: usize = 64 << 10;
/// Of a key in DER, a server's name, or the protocols for ALPN.
const MAX_FIELD_BYTES: usize = 8 << 10;

pub(super) static PROVIDER: LazyLock<Arc<CryptoProvider>> = LazyLock::new(|| default_provider().into());

static SYSTEM_ROOTS: LazyLock<Vec<Root>> =
    LazyLock::new(|| rustls_native_certs::load_native_certs().certs.into_iter().filter_map(Root::new).collect());

static SYSTEM: LazyLock<Arc<Trust>> = LazyLock::new(|| {
    Arc::new(Trust {
        id: [0; SHA256_OUTPUT_LEN],
        bytes: 0,
        has_system_roots: true,
        roots: Vec::new(),
        verification: Verification::ChainAndAlternativeName,
        pins: Vec::new(),
        identity: None,
        versions: vec![&TLS13, &TLS12],
    })
});

struct Root {
    der: CertificateDer<'static>,
    /// Without its tag and length.
    subject: Vec<u8>,
}

impl Root {
    fn new(der: CertificateDer<'static>) -> Option<Self> {
        Some(Self { subject: webpki::anchor_from_trusted_cert(&der).ok()?.subject.to_vec(), der })
    }
}

pub(in crate::capability::net) struct Trust {
    /// The digest of the settings. Connections are shared only where it is the same.
    pub id: [u8; SHA256_OUTPUT_LEN],
    /// About how much memory its own certificates take.
    pub bytes: usize,
    has_system_roots: bool,
    roots: Vec<Root>,
    pub(super) verification: Verification,
    pins: Vec<Vec<u8>>,
    identity: Option<Arc<CertifiedKey>>,
    versions: Vec<&'static SupportedProtocolVersion>,
}

/// What one connection starts from.
pub(in crate::capability::net) struct Handshake {
    pub config: Arc<ClientConfig>,
    pub name: ServerName<'static>,
    pub verifier: Arc<Verifier>,
}

impl Trust {
    /// The system's roots, and no client certificate.
    pub fn system() -> Arc<Self> {
        SYSTEM.clone()
    }

    pub(super) fn new(settings: Settings) -> Result<Self, Fault> {
        if settings.pins.len() > MAX_PINS || settings.pins.iter().any(|pin| pin.len() != SHA256_OUTPUT_LEN) {
            return Err(Fault::invalid(format!("there can be {MAX_PINS} pins, each a SHA-256 digest of 32 bytes")));
        }
        let versions = match (settings.min_version, settings.max_version) {
            (Version::Tls12, Version::Tls12) => vec![&TLS12],
            (Version::Tls12, Version::Tls13) => vec![&TLS13, &TLS12],
            (Version::Tls13, Version::Tls13) => vec![&TLS13],
            (Version::Tls13, Version::Tls12) => {
                return Err(Fault::invalid("the lowest version of TLS is above the highest"));
            }
        };
        Ok(Self {
            roots: certificates(&settings.roots, "the trusted certificates")?
                .into_iter()
                .filter_map(Root::new)
                .collect(),
            identity: settings.identity.as_ref().map(certified_key).transpose()?.map(Arc::new),
            id: id_of(&settings),
            bytes: settings.roots.len() + settings.identity.as_ref().map_or(0, |identity| identity.certificates.len()),
            has_system_roots: settings.system_roots,
            verification: settings.verification,
            pins: settings.pins,
            versions,
        })
    }

    pub fn is_unverified(&self) -> bool {
        self.verification == Verification::None && self.pins.is_empty()
    }

    /// The roots that have one of the chain's names.
    pub(super) fn roots_for(&self, chain: &Chain) -> impl Iterator<Item = &[u8]> {
        let (names, system) = (chain.names(), if self.has_system_roots { SYSTEM_ROOTS.as_slice() } else { &[] });
        (self.roots.iter().chain(system))
            .filter(move |root| names.iter().any(|name| name.ends_with(&root.subject)))
            .map(|root| root.der.as_ref())
            .scan(0, |bytes, der| {
                *bytes += der.len();
                (*bytes <= MAX_CANDIDATE_BYTES).then_some(der)
            })
    }

    pub(super) fn allows_by_pin(&self, certificate: &[u8]) -> bool {
        self.pins.is_empty() || self.pins.contains(&digest(&SHA256, certificate).as_ref().into())
    }

    pub fn handshake(
        self: &Arc<Self>,
        name: &str,
        sends_name: bool,
        protocols: Vec<Vec<u8>>,
    ) -> Result<Handshake, Fault> {
        let protocol_bytes: usize = protocols.iter().map(|protocol| protocol.len() + 1).sum();
        if protocol_bytes > MAX_FIELD_BYTES || protocols.iter().any(|protocol| !(1..=255).contains(&protocol.len())) {
            return Err(Fault::invalid(
                "each protocol for ALPN must have 1 to 255 bytes, and all of them 8 KiB at most",
            ));
        }
        let sent = ServerName::try_from(name.to_owned());
        if name.len() > MAX_FIELD_BYTES || (sends_name && !name.is_empty() && sent.is_err()) {
            return Err(Fault::invalid("the server's name is neither a host name nor an address"));
        }
        let verifier = Arc::new(Verifier::new(self.clone(), name));
        let builder = ClientConfig::builder_with_provider(PROVIDER.clone()).with_protocol_versions(&self.versions);
        let builder = builder.map_err(|error| Fault::from(&error))?;
        let builder = builder.dangerous().with_custom_certificate_verifier(verifier.clone());
        let mut config = match &self.identity {
            Some(key) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(key.clone()))),
            None => builder.with_no_client_auth(),
        };
        // A resumed session would skip the verifier.
        config.resumption = Resumption::disabled();
        (config.enable_sni, config.alpn_protocols) = (sends_name, protocols);
        // The verifier has the real name, and rustls sends no address.
        let name = sent.unwrap_or_else(|_| std::net::Ipv4Addr::UNSPECIFIED.into());
        Ok(Handshake { config: config.into(), name, verifier })
    }
}

pub(super) fn system_roots() -> Vec<Vec<u8>> {
    SYSTEM_ROOTS.iter().map(|root| root.der.to_vec()).collect()
}

fn certificates(pem: &[u8], what: &str) -> Result<Vec<CertificateDer<'static>>, Fault> {
    if pem.len() > MAX_PEM_BYTES {
        return Err(Fault::invalid(format!("{what} are over the limit of 4 MiB")));
    }
    // Each of the files that were joined may begin with a byte order mark.
    let pem = String::from_utf8_lossy(pem).replace('\u{feff}', "");
    let found = CertificateDer::pem_slice_iter(pem.as_bytes());
    found.collect::<Result<_, _>>().map_err(|error| Fault::invalid(format!("{what} are not valid PEM: {error}")))
}

fn certified_key(identity: &Identity) -> Result<CertifiedKey, Fault> {
    let chain = certificates(&identity.certificates, "the client's certificates")?;
    let own = chain.first().and_then(|own| Chain::parse(own, &chain[..0]).ok());
    let own = own.ok_or_else(|| Fault::invalid("the client's certificate is missing or malformed; give it as PEM"))?;
    let key = Some(&identity.private_key).filter(|der| der.len() <= MAX_FIELD_BYTES);
    let key = key.and_then(|der| PROVIDER.key_provider.load_private_key(PrivateKeyDer::Pkcs8(der.clone().into())).ok());
    let key = key.ok_or_else(|| {
        Fault::invalid("the client's key must be RSA of 2,048 to 8,192 bits, P-256, P-384, P-521 or Ed25519")
    })?;
    if key.public_key().is_some_and(|public| *public != own.public_key()) {
        return Err(Fault::invalid("the client's key does not match its certificate"));
    }
    Ok(CertifiedKey::new(chain, key))
}

fn id_of(settings: &Settings) -> [u8; SHA256_OUTPUT_LEN] {
    let Settings { system_roots, roots, verification, pins, identity, min_version, max_version } = settings;
    let choices = [*system_roots as u8, *verification as u8, *min_version as u8, *max_version as u8];
    let pins = pins.concat();
    let identity = identity.iter().flat_map(|identity| [&identity.certificates, &identity.private_key]);
    let mut hash = Context::new(&SHA256);
    hash.update(&choices);
    for part in [roots, &pins].into_iter().chain(identity) {
        hash.update(&part.len().to_le_bytes());
        hash.update(part);
    }
    let mut id = [0; SHA256_OUTPUT_LEN];
    id.copy_from_slice(hash.finish().as_ref());
    id
}
