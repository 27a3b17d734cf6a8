//! One YAML document of a spec file, which knows the file and line of each of its fields.

use std::{path::Path, rc::Rc};

use scission_model::Name;
use serde_json::{Value, json};

use super::{Report, spelling::respell};
use crate::yaml::{self, Lines};

/// Each of these fields turns something on, with its defaults, even if it is an empty mapping.
const SWITCHES: [&str; 4] = ["streaming", "state", "invocation", "tool"];

/// The fields by which a route refuses callers. Dropping one for being empty would leave the route open.
const GUARDS: [&str; 2] = ["spec.auth", "spec.rateLimit"];

/// A tool's JSON Schema, which is kept exactly as it is written.
const SCHEMA: &str = "inputSchema";

#[derive(Clone)]
pub struct Place(Rc<(String, Lines)>);

impl Place {
    /// Returns `FILE:LINE` for the field at a dotted path.
    pub fn of(&self, path: &str) -> String {
        format!("{}:{}", self.0.0, self.0.1.of(path))
    }
}

pub struct Document {
    pub(super) value: Value,
    pub place: Place,
}

impl Document {
    pub fn all_in(path: &Path, report: &mut Report) -> Vec<Self> {
        let documents = yaml::read(path).inspect_err(|error| report.fail(path.display(), error)).unwrap_or_default();
        let document = |(mut value, lines)| {
            respell(&mut value);
            let mut document = Self { value, place: Place(Rc::new((path.display().to_string(), lines))) };
            let guards: Vec<_> = GUARDS.into_iter().filter(|guard| document.at(guard).is_some()).collect();
            drop_empty(&mut document.value);
            for guard in guards {
                if document.at(guard).is_none() {
                    let message = format_args!("{guard} is empty; fill it in, or remove it to do without it");
                    report.fail(document.place.of(guard), message);
                }
            }
            document
        };
        documents.into_iter().map(document).collect()
    }

    /// Returns the document's `kind`, or else its `type`, which is that field's name in Fission's V2 design.
    pub fn kind(&self) -> &str {
        self.value["kind"].as_str().or(self.value["type"].as_str()).unwrap_or_default()
    }

    pub(super) fn api_version(&self) -> &str {
        self.value["apiVersion"].as_str().unwrap_or_default()
    }

    /// Removes the field at a dotted path.
    pub(super) fn take(&mut self, path: &str) -> Option<Value> {
        let (parent, field) = path.rsplit_once('.').unwrap_or(("", path));
        self.at(parent)?.as_object_mut()?.remove(field)
    }

    pub(super) fn at(&mut self, path: &str) -> Option<&mut Value> {
        let pointer: String = path.split('.').filter(|step| !step.is_empty()).map(|step| format!("/{step}")).collect();
        self.value.pointer_mut(&pointer)
    }

    /// Moves the object to `namespace`, together with its references to objects in its old namespace.
    pub(super) fn move_to(&mut self, namespace: &Name) {
        let own = self.take("metadata.namespace").unwrap_or(json!(Name::default_namespace()));
        self.at("spec").into_iter().for_each(|spec| rename_namespace(spec, &own, namespace));
    }
}

fn rename_namespace(value: &mut Value, old: &Value, new: &Name) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| rename_namespace(item, old, new)),
        Value::Object(fields) => fields.iter_mut().for_each(|(name, value)| match name.as_str() {
            "namespace" if value == old => *value = json!(new),
            SCHEMA => {}
            _ => rename_namespace(value, old, new),
        }),
        _ => {}
    }
}

/// Removes empty fields, because tools write an unset field as null, or as an empty string, list or mapping.
pub(super) fn drop_empty(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_empty),
        Value::Object(fields) => {
            let ordinary =
                fields.iter_mut().filter(|(name, _)| !matches!(name.as_str(), "labels" | "annotations" | SCHEMA));
            ordinary.for_each(|(_, value)| drop_empty(value));
            let is_empty = |name: &str, value: &Value| {
                value.is_null()
                    || *value == ""
                    || *value == json!([])
                    || (*value == json!({}) && !SWITCHES.contains(&name))
            };
            fields.retain(|name, value| !is_empty(name, value));
        }
        _ => {}
    }
}
