//! Keeps an older CLI from removing the fields that it does not know. It reads an object, changes it and writes it all
//! back, so an update of a guarded route would leave the route open.

use scission_model::{Error, Object, Result, Spec};
use serde_json::Value;

/// The fields of a spec that the first release lacks.
const NEWER_FIELDS: [&str; 8] =
    ["auth", "rateLimit", "corsConfig", "invocationMode", "state", "invocation", "tool", "envFrom"];

/// That CLI sends an empty status. Later ones send none, and other clients send none or the one that they read.
pub(crate) fn refuse_lost_fields<S: Spec>(sent: &Value, stored: &Object<S>) -> Result<()> {
    let is_older = sent["status"]["conditions"].as_array().is_some_and(Vec::is_empty);
    if !is_older {
        return Ok(());
    }
    let (kept, mut lost) = (newer_fields(&sent["spec"]), newer_fields(&serde_json::to_value(&stored.spec)?));
    lost.retain(|field| !kept.contains(field));
    let lost = lost.join(", ");
    if lost.is_empty() {
        return Ok(());
    }
    Err(Error::invalid(format_args!(
        "this would remove the {}'s {lost}, as an older CLI does by mistake; upgrade the CLI, or send no status",
        S::NOUN
    )))
}

fn newer_fields(spec: &Value) -> Vec<&'static str> {
    let has_value_from = spec["env"].as_array().is_some_and(|env| env.iter().any(|one| one.get("valueFrom").is_some()));
    NEWER_FIELDS
        .into_iter()
        .filter(|field| spec.get(field).is_some())
        .chain(has_value_from.then_some("valueFrom"))
        .collect()
}
