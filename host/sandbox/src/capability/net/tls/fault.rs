//! Why TLS failed, in words that name the fix.

use rustls::{AlertDescription, CertificateError, InvalidMessage};
use scission_crypto::ChainFault;

pub(in crate::capability::net) use super::wit::{Error as Fault, ErrorKind};

const GIVE_AUTHORITY: &str = "give the client the certificate of the authority that signed it";

impl Fault {
    pub(super) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), alert: None }
    }

    pub(super) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    /// The error from which rustls chooses the alert to send.
    pub(super) fn to_rustls(&self) -> rustls::Error {
        rustls::Error::InvalidCertificate(match self.kind {
            ErrorKind::UnknownIssuer | ErrorKind::SelfSigned | ErrorKind::UntrustedRoot => {
                CertificateError::UnknownIssuer
            }
            ErrorKind::Expired | ErrorKind::NotYetValid => CertificateError::Expired,
            _ => CertificateError::NotValidForName,
        })
    }
}

impl From<ChainFault> for Fault {
    fn from(fault: ChainFault) -> Self {
        let (kind, what) = match fault {
            ChainFault::UnknownIssuer => (ErrorKind::UnknownIssuer, format!("has an unknown issuer; {GIVE_AUTHORITY}")),
            ChainFault::SelfSigned => {
                (ErrorKind::SelfSigned, "is self-signed; give it to the client as an authority".into())
            }
            ChainFault::UntrustedRoot => {
                (ErrorKind::UntrustedRoot, format!("leads to a root that is not trusted; {GIVE_AUTHORITY}"))
            }
            ChainFault::Expired => (ErrorKind::Expired, "has expired, or one of its issuers has".into()),
            ChainFault::NotYetValid => (ErrorKind::NotYetValid, "is not yet valid".into()),
            ChainFault::Other(why) => (ErrorKind::BadCertificate, format!("cannot be used: {why}")),
        };
        Self::new(kind, format!("the server's certificate {what}"))
    }
}

impl From<&rustls::Error> for Fault {
    fn from(error: &rustls::Error) -> Self {
        match error {
            rustls::Error::AlertReceived(alert) => {
                let hint = match alert {
                    AlertDescription::CertificateRequired => "; it needs a client certificate",
                    AlertDescription::UnknownCA | AlertDescription::BadCertificate => {
                        "; it does not accept the client's certificate"
                    }
                    AlertDescription::ProtocolVersion => "; it has no version of TLS that the client allows",
                    _ => "",
                };
                let message = format!("the server ended TLS with the alert {alert:?}{hint}");
                Self { kind: ErrorKind::Alert, message, alert: Some((*alert).into()) }
            }
            rustls::Error::InvalidCertificate(why) => ChainFault::Other(why.to_string()).into(),
            rustls::Error::InvalidMessage(InvalidMessage::InvalidContentType) => Self::new(
                ErrorKind::Protocol,
                "the server's answer is not TLS; check the port, and that TLS is on there",
            ),
            _ => Self::new(ErrorKind::Protocol, error.to_string()),
        }
    }
}
