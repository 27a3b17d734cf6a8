//! One YAML document, on its way to being an object. Every complaint has its file and line.

use std::{path::Path, rc::Rc};

use scission_model::{API_VERSION, Misread, Name, Object, Spec, from_json_locating, unknown_field};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Report, fission};
use crate::yaml::{self, Lines};

#[derive(Clone)]
pub struct Place(Rc<(String, Lines)>);

impl Place {
    /// `FILE:LINE` of a dotted path.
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
            drop_empty(&mut value);
            Self { value, place: Place(Rc::new((path.display().to_string(), lines))) }
        };
        documents.into_iter().map(document).collect()
    }

    /// `type` is the V2 design's word for it.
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

    /// Takes off the fields that say what it is, if they say the expected.
    fn identify(&mut self, expected: &str, report: &mut Report) -> Option<()> {
        let (version, kinds) = (self.take("apiVersion"), ["kind", "type"].map(|field| self.take(field)));
        let (path, problem) = match (version, kinds.iter().flatten().find(|kind| **kind != expected)) {
            _ if !self.value.is_object() => ("", "it must be a mapping, with kind, metadata and spec".into()),
            _ if kinds == [None, None] => ("", format!("it needs `kind: {expected}`")),
            (_, Some(other)) => ("kind", format!("its kind is {other}, not {expected}")),
            (Some(other), _) if other != API_VERSION && other != fission::API_VERSION => (
                "apiVersion",
                format!("its apiVersion is {other}, and this release reads {API_VERSION} and {}", fission::API_VERSION),
            ),
            _ => return Some(()),
        };
        report.fail(self.place.of(path), problem);
        None
    }

    fn read<T: DeserializeOwned>(self, report: &mut Report) -> Option<T> {
        let complain = |misread| match misread {
            Misread::Unknown { paths } => {
                paths.iter().for_each(|path| report.fail(self.place.of(path), unknown_field(path)))
            }
            Misread::Invalid { path, message } => report.fail(self.place.of(&path), message),
        };
        from_json_locating(self.value).map_err(complain).ok()
    }

    /// For the kinds that only the CLI reads, which have no metadata.
    pub(super) fn into_plain<T: DeserializeOwned>(mut self, kind: &str, report: &mut Report) -> Option<T> {
        self.identify(kind, report)?;
        self.read(report)
    }

    /// It is in the namespace unless it names another.
    pub fn into_object<S: Spec>(mut self, namespace: &Name, report: &mut Report) -> Option<Object<S>> {
        let is_fissions = self.api_version() == fission::API_VERSION;
        self.identify(S::KIND, report)?;
        fission::translate(&mut self, S::KIND, is_fissions, report)?;
        (self.value["apiVersion"], self.value["kind"]) = (API_VERSION.into(), S::KIND.into());
        if let Value::Object(metadata) = self.value.as_object_mut()?.entry("metadata").or_insert(json!({})) {
            metadata.entry("namespace").or_insert(json!(namespace));
        }
        let place = self.place.clone();
        let object: Object<S> = self.read(report)?;
        let Err(error) = object.validate() else { return Some(object) };
        // Most messages begin with their field.
        let field = error.message.split([' ', ':']).next().unwrap_or_default();
        report.fail(place.of(&format!("spec.{field}")), format_args!("{} \"{}\": {error}", S::NOUN, object.name()));
        None
    }

    /// Moves it, with those of its references that are to its own namespace.
    pub(super) fn move_to(&mut self, namespace: &Name) {
        let own = self.take("metadata.namespace").unwrap_or(json!(Name::default_namespace()));
        self.at("spec").into_iter().for_each(|spec| rename_namespace(spec, &own, namespace));
    }
}

fn rename_namespace(value: &mut Value, old: &Value, new: &Name) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| rename_namespace(item, old, new)),
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(name, value)| match name == "namespace" && value == old {
                true => *value = json!(new),
                false => rename_namespace(value, old, new),
            })
        }
        _ => {}
    }
}

/// Tools write unset fields as null, or as an empty string, list or mapping.
pub(super) fn drop_empty(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_empty),
        Value::Object(fields) => {
            let ordinary = fields.iter_mut().filter(|(name, _)| !matches!(name.as_str(), "labels" | "annotations"));
            ordinary.for_each(|(_, value)| drop_empty(value));
            fields.retain(|_, value| !(value.is_null() || *value == "" || *value == json!({}) || *value == json!([])));
        }
        _ => {}
    }
}
