//! Strict parsing of the JSON that users write: an unknown field is an error, and every error names its field.

use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

/// Why a value could not be parsed. Each path lists the fields and indexes that lead to a value, joined by dots.
pub enum FieldError {
    Unknown { paths: Vec<String> },
    Invalid { path: String, message: String },
}

pub fn from_json_locating<T: DeserializeOwned>(value: serde_json::Value) -> Result<T, FieldError> {
    let mut paths = Vec::new();
    let mut note = |path: serde_ignored::Path<'_>| paths.push(path.to_string().replace("?.", ""));
    let parsed = serde_path_to_error::deserialize(serde_ignored::Deserializer::new(value, &mut note));
    // Unknown fields are reported first, because a misspelt field often explains a missing one.
    if !paths.is_empty() {
        return Err(FieldError::Unknown { paths });
    }
    parsed.map_err(|error| {
        let path = error.path().to_string().replace('[', ".").replace(']', "");
        FieldError::Invalid { path, message: error.to_string() }
    })
}

pub fn from_json_strictly<T: DeserializeOwned>(value: serde_json::Value) -> Result<T> {
    from_json_locating(value).map_err(|error| match error {
        FieldError::Unknown { paths } => unknown_field(&paths.join(", ")),
        FieldError::Invalid { message, .. } => Error::invalid(message),
    })
}

pub fn unknown_field(path: &str) -> Error {
    Error::invalid(format_args!("unknown field {path}; check its spelling, or remove it"))
}
