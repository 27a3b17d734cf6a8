//! Why one attempt at a request got no answer, and whether another is safe.

use std::{error::Error as StdError, io};

use super::super::connect::Failure;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// The server did not act on the request.
    Unread,
    /// The connection ended, and the server may have acted.
    Unknown,
    /// The server did not act, and takes this request only over HTTP/1.
    NeedsHttp1,
    /// The fault is not the connection's, so another would do no better.
    Final,
}

pub(super) struct Unanswered {
    pub reach: Reach,
    pub failure: Failure,
}

impl Unanswered {
    pub fn new(reach: Reach, error: hyper::Error) -> Self {
        Self { reach, failure: error.into() }
    }
}

impl From<Failure> for Unanswered {
    fn from(failure: Failure) -> Self {
        Self { reach: Reach::Final, failure }
    }
}

pub(super) fn is_reset(error: &hyper::Error) -> bool {
    let cause = error.source().and_then(|source| source.downcast_ref::<io::Error>());
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::ConnectionReset)
}

pub(super) fn is_connection_lost(error: &hyper::Error) -> bool {
    let is_io = error.source().is_some_and(|source| source.is::<io::Error>());
    error.is_incomplete_message() || error.is_canceled() || error.is_closed() || (is_io && !error.is_user())
}
