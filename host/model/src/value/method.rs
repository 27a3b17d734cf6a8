//! The HTTP methods that a resource may name.

use crate::error::{Error, Result};

const METHODS: [&str; 9] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "CONNECT", "OPTIONS", "TRACE"];

pub(crate) fn check_method(method: &str) -> Result<()> {
    if METHODS.contains(&method) {
        return Ok(());
    }
    Err(Error::invalid(format_args!("{method:?} is not an HTTP method; use one of {}", METHODS.join(", "))))
}
