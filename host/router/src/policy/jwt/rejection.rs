//! Why a token does not admit its bearer.

#[derive(Debug)]
pub(crate) enum Rejection {
    /// The cause goes in a quoted string of a header, so it has no quote or backslash.
    Invalid(&'static str),
    /// The token is valid, but lacks a scope.
    Scope,
    /// The issuer's keys cannot be had. The caller sees the cause.
    Unavailable(String),
}
