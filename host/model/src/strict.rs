//! Reading what users wrote: an unknown field is an error, and every error names its field.

use serde::de::DeserializeOwned;

use crate::{Error, Result};

pub fn from_json_strictly<T: DeserializeOwned>(value: serde_json::Value) -> Result<T> {
    let mut unknown = Vec::new();
    let mut note = |path: serde_ignored::Path<'_>| unknown.push(path.to_string().replace("?.", ""));
    let parsed = serde_path_to_error::deserialize(serde_ignored::Deserializer::new(value, &mut note));
    // First, since a misspelt field often explains a missing one.
    if !unknown.is_empty() {
        return Err(Error::invalid(format_args!(
            "unknown field {}; check its spelling, or remove it",
            unknown.join(", ")
        )));
    }
    parsed.map_err(Error::invalid)
}
