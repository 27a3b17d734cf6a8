//! The version check that all stored formats share.

use std::fmt::Display;

use crate::error::{Error, Result};

pub fn refuse_newer_format(what: impl Display, found: u64, readable: u64) -> Result<()> {
    if found <= readable {
        return Ok(());
    }
    Err(Error::invalid(format_args!(
        "{what} has format version {found}, and this release reads up to {readable}; upgrade Scission"
    )))
}
