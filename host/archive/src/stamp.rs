//! The comment that marks a zip as one that Scission wrote. Such a zip is unpacked exactly as it is laid out, even
//! if a single folder holds everything.

use scission_model::{Result, refuse_newer_format};

/// The format version follows this prefix.
const STAMP: &str = "scission-archive ";
const FORMAT_VERSION: u32 = 1;

pub fn comment() -> String {
    format!("{STAMP}{FORMAT_VERSION}")
}

/// Returns whether Scission wrote the zip with this comment. Fails if a newer release did, in a newer format.
pub fn is_ours(comment: &[u8]) -> Result<bool> {
    let version = std::str::from_utf8(comment).ok().and_then(|text| text.strip_prefix(STAMP)?.parse::<u32>().ok());
    refuse_newer_format("the archive", version.unwrap_or(0).into(), FORMAT_VERSION.into())?;
    Ok(version.is_some())
}
