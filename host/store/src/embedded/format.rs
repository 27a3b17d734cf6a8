//! Chooses the format version of a database or a backup. It is the oldest that holds the contents, so that an earlier
//! release opens whatever it would serve correctly, and refuses the rest.

use scission_model::{FunctionSpec, RevisionSpec, RouteSpec, Spec};
use serde_json::Value;

use super::encryption::KeyId;

pub(super) const FIRST_FORMAT: u64 = 1;
/// Adds encrypted secrets, routes with authentication or a rate limit, and variables from secrets and config maps.
/// There is no version 2, because backups use that number to say that they hold state.
pub const LATEST_FORMAT: u64 = 3;

/// Returns the format that an object needs, given as it is stored.
pub(super) fn needed_by(path: &str, stored: &Value) -> u64 {
    let is_guarded = |route: &Value| !route["auth"].is_null() || !route["rateLimit"].is_null();
    let is_new = match path.split('/').next().unwrap_or_default() {
        RouteSpec::PLURAL => is_guarded(&stored["spec"]) || is_guarded(&stored["status"]["admitted"]),
        FunctionSpec::PLURAL => has_referenced_variables(&stored["spec"]),
        RevisionSpec::PLURAL => has_referenced_variables(&stored["spec"]["functionSpec"]),
        _ => KeyId::of(stored).is_some(),
    };
    if is_new { LATEST_FORMAT } else { FIRST_FORMAT }
}

fn has_referenced_variables(function: &Value) -> bool {
    let items = |field: &str| function[field].as_array().into_iter().flatten();
    items("envFrom").next().is_some() || items("env").any(|variable| !variable["valueFrom"].is_null())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_an_earlier_release_would_serve_wrongly_needs_the_latest_format() {
        let from_secret = json!({ "envFrom": [{ "secretRef": { "name": "db" } }] });
        for (plural, stored, format) in [
            (RouteSpec::PLURAL, json!({ "spec": { "corsConfig": {} } }), 1),
            (RouteSpec::PLURAL, json!({ "spec": { "auth": {} } }), 3),
            (RouteSpec::PLURAL, json!({ "spec": { "rateLimit": {} } }), 3),
            (RouteSpec::PLURAL, json!({ "spec": {}, "status": { "admitted": { "auth": {} } } }), 3),
            ("functions", json!({ "spec": { "env": [{ "name": "valueFrom", "value": "" }], "envFrom": [] } }), 1),
            ("functions", json!({ "spec": { "env": [{ "name": "A" }, { "valueFrom": {} }] } }), 3),
            ("functions", json!({ "spec": from_secret }), 3),
            (RevisionSpec::PLURAL, json!({ "spec": { "functionSpec": from_secret } }), 3),
            ("secrets", json!({ "spec": { "data": { "auth": "", "encrypted": "" } } }), 1),
            ("secrets", json!({ "encrypted": { "keyId": "0123456789abcdef" } }), 3),
        ] {
            assert_eq!(needed_by(&format!("{plural}/a/b"), &stored), format, "{stored}");
        }
    }
}
