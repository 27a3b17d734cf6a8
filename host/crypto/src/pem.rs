//! Reads and writes PEM.

pub use ::pem::Pem;
use ::pem::{EncodeConfig, LineEnding};

use crate::error::{ErrorKind, Result, check_length};

/// Room for a bundle of every public authority.
const MAX_TEXT_BYTES: usize = 1 << 20;

/// Malformed text is an error of the given kind.
pub fn blocks(text: &[u8], kind: ErrorKind) -> Result<Vec<Pem>> {
    check_length("the PEM text", text, MAX_TEXT_BYTES)?;
    ::pem::parse_many(text).map_err(|error| {
        kind.because(format!("the PEM text is malformed ({:.80}); check its line breaks", error.to_string()))
    })
}

pub fn is_certificate(block: &Pem) -> bool {
    matches!(block.tag(), "CERTIFICATE" | "X509 CERTIFICATE" | "TRUSTED CERTIFICATE")
}

pub fn encode(block: &Pem) -> Vec<u8> {
    ::pem::encode_config(block, EncodeConfig::new().set_line_ending(LineEnding::LF)).into()
}
