//! Reading an environment from a file, in the V2 design's flat form or Fission's nested one.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use scission_model::{API_VERSION, Environment, EnvironmentSpec, Name, Spec, from_json_strictly};
use serde_json::{Map, Value, json};

use crate::{output, yaml};

const FISSION_API_VERSION: &str = "fission.io/v1";
/// The flat form's fields, and where each belongs.
const FLAT_FIELDS: [(&str, &str, &str); 3] = [
    ("runtimeImage", "runtime", "image"),
    ("builderImage", "builder", "image"),
    ("buildCommand", "builder", "command"),
];
/// Fission's fields that have no counterpart here.
const UNSUPPORTED_FIELDS: [&str; 5] = [
    "/spec/terminationGracePeriod",
    "/spec/allowAccessToExternalNetwork",
    "/spec/allowedFunctionsPerContainer",
    "/spec/runtime/podspec",
    "/spec/builder/podspec",
];

pub fn read(path: &Path, namespace: &Name) -> Result<Vec<Environment>> {
    let documents = yaml::read(path)?;
    ensure!(!documents.is_empty(), "it defines no environment");
    documents.into_iter().map(|document| parse(document, namespace)).collect()
}

fn parse(mut document: Value, namespace: &Name) -> Result<Environment> {
    drop_empty(&mut document);
    let of_containers = ["runtime", "builder"].into_iter().flat_map(|part| {
        let fields = document["spec"][part]["container"].as_object().into_iter().flat_map(Map::keys);
        fields.filter(|field| *field != "env").map(move |field| format!("/spec/{part}/container/{field}"))
    });
    for pointer in of_containers.chain(UNSUPPORTED_FIELDS.map(String::from)).collect::<Vec<_>>() {
        let (parent, field) = pointer.rsplit_once('/').unwrap_or_default();
        let removed = document.pointer_mut(parent).and_then(|parent| parent.as_object_mut()?.remove(field));
        if removed.is_some_and(|value| value != false) {
            output::note(format_args!("warning: {} is not supported, and is ignored", pointer[1..].replace('/', ".")));
        }
    }
    let fields = document.as_object_mut().context("it must be a mapping, with kind, metadata and spec")?;
    let kinds: Vec<_> = ["kind", "type"].into_iter().filter_map(|field| fields.remove(field)).collect();
    ensure!(!kinds.is_empty(), "it needs `kind: {}`", EnvironmentSpec::KIND);
    if let Some(other) = kinds.iter().find(|kind| **kind != EnvironmentSpec::KIND) {
        bail!("its kind is {other}, not {}", EnvironmentSpec::KIND);
    }
    if let Some(other) =
        fields.get("apiVersion").filter(|version| **version != API_VERSION && **version != FISSION_API_VERSION)
    {
        bail!("its apiVersion is {other}, and this release reads {API_VERSION} and {FISSION_API_VERSION}");
    }
    fields.extend([("apiVersion".into(), API_VERSION.into()), ("kind".into(), EnvironmentSpec::KIND.into())]);
    fields.remove("status");
    if let Value::Object(metadata) = fields.entry("metadata").or_insert(json!({})) {
        metadata.entry("namespace").or_insert(namespace.to_string().into());
    }
    if let Some(Value::Object(spec)) = fields.get_mut("spec") {
        nest(spec)?;
    }
    let environment: Environment = from_json_strictly(document)?;
    environment.validate()?;
    Ok(environment)
}

fn nest(spec: &mut Map<String, Value>) -> Result<()> {
    for (flat, section, field) in FLAT_FIELDS {
        let Some(value) = spec.remove(flat) else { continue };
        let nested = spec.entry(section).or_insert(json!({})).as_object_mut();
        let is_new = nested.is_some_and(|nested| nested.insert(field.into(), value).is_none());
        ensure!(is_new, "spec.{flat} and spec.{section} say the same thing; keep one");
    }
    Ok(())
}

/// Tools write unset fields as null, an empty string or an empty mapping.
fn drop_empty(value: &mut Value) {
    if let Value::Object(fields) = value {
        for (name, value) in fields.iter_mut() {
            if !matches!(name.as_str(), "labels" | "annotations") {
                drop_empty(value);
            }
        }
        fields.retain(|_, value| !(value.is_null() || *value == "" || *value == json!({})));
    }
}
