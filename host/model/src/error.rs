//! The error that services return. Its kind keeps a user's mistake, a limit and a platform
//! fault apart; its message names the cause and the fix.

use std::{
    error::Error as StdError,
    fmt::{self, Display},
    sync::Arc,
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ErrorKind {
    Invalid,
    NotFound,
    AlreadyExists,
    /// The object changed since it was read.
    Stale,
    /// The request contradicts another object.
    Conflict,
    Unauthorized,
    Forbidden,
    OverLimit,
    /// Stored data no longer matches its checksum.
    Corrupt,
    Unavailable,
    Internal,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Error {
    #[serde(rename = "reason")]
    pub kind: ErrorKind,
    pub message: String,
    /// The error that this one wraps. It stays in this process.
    #[serde(skip)]
    wrapped: Option<Arc<dyn StdError + Send + Sync>>,
}

type AnyError = Box<dyn StdError + Send + Sync>;

impl Error {
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string(), wrapped: None }
    }

    /// Gives another error a kind. The message is that error's, and its causes become this one's.
    pub fn wrap(kind: ErrorKind, error: impl Into<AnyError>) -> Self {
        let error = error.into();
        Self { kind, message: error.to_string(), wrapped: Some(error.into()) }
    }

    pub fn wrap_invalid(error: impl Into<AnyError>) -> Self {
        Self::wrap(ErrorKind::Invalid, error)
    }

    pub fn wrap_unavailable(error: impl Into<AnyError>) -> Self {
        Self::wrap(ErrorKind::Unavailable, error)
    }

    pub fn wrap_internal(error: impl Into<AnyError>) -> Self {
        Self::wrap(ErrorKind::Internal, error)
    }

    pub fn invalid(message: impl Display) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub fn not_found(message: impl Display) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    pub fn conflict(message: impl Display) -> Self {
        Self::new(ErrorKind::Conflict, message)
    }

    pub fn over_limit(message: impl Display) -> Self {
        Self::new(ErrorKind::OverLimit, message)
    }

    pub fn unavailable(message: impl Display) -> Self {
        Self::new(ErrorKind::Unavailable, message)
    }

    pub fn internal(message: impl Display) -> Self {
        Self::new(ErrorKind::Internal, message)
    }

    /// Prefixes the message with the subject that the error is about.
    pub fn about(self, subject: impl Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }

    /// Returns whether a retry of the same request may succeed, without anyone changing anything.
    pub fn is_transient(&self) -> bool {
        matches!(self.kind, ErrorKind::Stale | ErrorKind::Unavailable | ErrorKind::Internal)
    }
}

/// `{:#}` adds the causes, for logs.
impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        let first = self.source().filter(|_| f.alternate());
        std::iter::successors(first, |&cause| cause.source()).try_for_each(|cause| write!(f, ": {cause}"))
    }
}

impl StdError for Error {
    /// The wrapped error itself is skipped, since the message already has its text.
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        self.wrapped.as_ref()?.source()
    }
}

/// Compares what crosses the wire.
impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.message == other.message
    }
}

impl Eq for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        // Readers and streams carry our errors through `io::Error`.
        error.downcast().unwrap_or_else(Self::wrap_internal)
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::wrap_internal(error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, thiserror::Error)]
    #[error("cannot connect")]
    struct Connect(#[source] std::io::Error);

    #[test]
    fn causes_reach_logs_but_not_the_wire() {
        let error = Error::wrap_unavailable(Connect(std::io::Error::other("no route"))).about("storage");
        assert_eq!(format!("{error}"), "storage: cannot connect");
        assert_eq!(format!("{error:#}"), "storage: cannot connect: no route");
        let sent = serde_json::to_string(&error).unwrap();
        assert_eq!(sent, r#"{"reason":"Unavailable","message":"storage: cannot connect"}"#);
    }
}
