//! Judges the server of one connection, and remembers what it found.

use std::{fmt, sync::Arc};

use parking_lot::Mutex;
use rustls::{
    CertificateError, DigitallySignedStruct, PeerMisbehaved, SignatureScheme,
    client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    crypto::verify_tls13_signature_with_raw_key,
    pki_types::{CertificateDer, ServerName, SubjectPublicKeyInfoDer, UnixTime},
};
use scission_crypto::{Certificate, Chain};
use webpki::RawPublicKeyEntity;

use super::{
    super::sockets::MAX_NAME_BYTES,
    fault::{ErrorKind, Fault},
    trust::{PROVIDER, Trust},
    wit::Verification,
};

const MAX_NAMES_SHOWN: usize = 5;

pub(in crate::capability::net) struct Verifier {
    trust: Arc<Trust>,
    name: String,
    findings: Mutex<Findings>,
}

#[derive(Clone, Default)]
pub(super) struct Findings {
    pub root: Option<Vec<u8>>,
    pub chain_fault: Option<Fault>,
    /// Why the server was refused.
    refusal: Option<Fault>,
}

impl Verifier {
    pub(super) fn new(trust: Arc<Trust>, name: &str) -> Self {
        Self { trust, name: name.into(), findings: Mutex::default() }
    }

    pub(super) fn findings(&self) -> Findings {
        self.findings.lock().clone()
    }

    /// Explains an error of this connection. Rustls's own has lost the details of a refusal.
    pub fn explain(&self, error: &rustls::Error) -> Fault {
        self.findings.lock().refusal.clone().unwrap_or_else(|| error.into())
    }

    fn judge(&self, own: &[u8], others: &[CertificateDer<'_>]) -> Result<(), Fault> {
        let (chain, verification) = (Chain::parse(own, others)?, self.trust.verification);
        match chain.verify(self.trust.roots_for(&chain)) {
            Ok(root) => self.findings.lock().root = Some(root.into()),
            Err(fault) if verification == Verification::None => self.findings.lock().chain_fault = Some(fault.into()),
            Err(fault) => return Err(fault.into()),
        }
        let checks_name = matches!(verification, Verification::ChainAndName | Verification::ChainAndAlternativeName);
        if checks_name && !chain.is_for(&self.name) {
            let (name, others) = (self.name.escape_debug(), names_in(own));
            let message =
                format!("the server's certificate is not for '{name}' but for {others}; connect by a name that it has");
            return Err(Fault::new(ErrorKind::WrongName, message));
        }
        if verification == Verification::ChainAndAlternativeName && !chain.has_alternative_name(&self.name) {
            let message = "the server's certificate has its name only in its subject; issue one with a subjectAltName";
            return Err(Fault::new(ErrorKind::WrongName, message));
        }
        if !self.trust.allows_by_pin(own) {
            return Err(Fault::new(ErrorKind::WrongPin, "the server's certificate does not match the pin"));
        }
        Ok(())
    }
}

/// Lists the first few hosts that a certificate is for.
fn names_in(certificate: &[u8]) -> String {
    let fields = Certificate::from_der(certificate).and_then(|certificate| certificate.fields());
    let (mut names, subject) = fields.map(|fields| (fields.alternative_names, fields.subject)).unwrap_or_default();
    names.retain(|(kind, _)| kind == "DNS" || kind == "IP Address");
    if names.is_empty() {
        names.extend(subject.into_iter().flatten().filter(|(attribute, _)| attribute == "CN"));
    }
    let names: Vec<_> = names
        .iter()
        .take(MAX_NAMES_SHOWN)
        .map(|(_, name)| name.escape_debug().take(MAX_NAME_BYTES).collect::<String>())
        .collect();
    if names.is_empty() { "no host".into() } else { names.join(", ") }
}

/// Rustls's usual checks of a signature would read the certificate again, by the web's rules.
fn key_of(certificate: &[u8]) -> Result<SubjectPublicKeyInfoDer<'static>, CertificateError> {
    Ok(Chain::parse(certificate, &[] as &[&[u8]]).map_err(|_| CertificateError::BadEncoding)?.public_key().into())
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        others: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        self.judge(own, others).map_err(|fault| self.findings.lock().refusal.insert(fault).to_rustls())?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let found =
            PROVIDER.signature_verification_algorithms.mapping.iter().find(|(scheme, _)| *scheme == signed.scheme);
        let (_, algorithms) = found.ok_or(PeerMisbehaved::SignedHandshakeWithUnadvertisedSigScheme)?;
        let key = key_of(certificate)?;
        let key = RawPublicKeyEntity::try_from(&key).map_err(|_| CertificateError::BadEncoding)?;
        // In TLS 1.2, a scheme does not say which curve.
        match algorithms.iter().any(|algorithm| key.verify_signature(*algorithm, message, signed.signature()).is_ok()) {
            true => Ok(HandshakeSignatureValid::assertion()),
            false => Err(CertificateError::BadSignature.into()),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let algorithms = &PROVIDER.signature_verification_algorithms;
        verify_tls13_signature_with_raw_key(message, &key_of(certificate)?, signed, algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        PROVIDER.signature_verification_algorithms.supported_schemes()
    }
}

impl fmt::Debug for Verifier {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Verifier").field("name", &self.name).finish_non_exhaustive()
    }
}
