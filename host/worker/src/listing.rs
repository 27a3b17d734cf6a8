//! The small JSON files in which a builder tells the host about a package.

use std::{
    io::{ErrorKind, Read},
    path::Path,
};

use scission_archive::open_dir;
use scission_model::{Error, MIB, Result, from_json_strictly, refuse_newer_format};
use serde::de::DeserializeOwned;
use serde_json::Value;

const FORMAT_VERSION: u64 = 1;
const MAX_BYTES: u64 = MIB;

/// Returns `None` if the package has no such file.
pub(crate) fn read_listing<T: DeserializeOwned>(package: &Path, name: &str) -> Result<Option<T>> {
    let mut json = Vec::new();
    let read = open_dir(package)?.open(name).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut json));
    let parse = || match read {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(Error::wrap_invalid(error)),
        Ok(size) if size as u64 > MAX_BYTES => Err(Error::over_limit("the file is larger than 1 MiB")),
        Ok(_) => {
            let mut value: Value = serde_json::from_slice(&json).map_err(Error::wrap_invalid)?;
            let version = value.as_object_mut().and_then(|fields| fields.remove("formatVersion")?.as_u64());
            let version = version.ok_or_else(|| Error::invalid("formatVersion is missing"))?;
            refuse_newer_format("the file", version, FORMAT_VERSION)?;
            from_json_strictly(value).map(Some)
        }
    };
    parse().map_err(|error| error.about(name))
}
