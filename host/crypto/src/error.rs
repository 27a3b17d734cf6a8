//! Why an operation was refused.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    Unsupported,
    /// The key cannot be read, or is not of a kind that can do this.
    InvalidKey,
    /// Another argument is malformed, or is over its limit.
    InvalidInput,
    PassphraseNeeded,
    /// The passphrase, padding, tag or ciphertext is wrong.
    DecryptionFailed,
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
}

impl ErrorKind {
    pub(crate) fn because(self, message: impl Into<String>) -> Error {
        Error { kind: self, message: message.into() }
    }
}

/// Refuses an algorithm's name. The name is the guest's, and may be of any length.
pub(crate) fn unknown(what: &str, name: &str, known: &str) -> Error {
    ErrorKind::Unsupported.because(format!("the {what} `{name:.40}` is not supported; use {known}"))
}

pub(crate) fn check_length(what: &str, input: &[u8], limit: usize) -> Result<()> {
    if input.len() > limit {
        let message = format!("{what} has {} bytes, and the limit is {limit}", input.len());
        return Err(ErrorKind::InvalidInput.because(message));
    }
    Ok(())
}
