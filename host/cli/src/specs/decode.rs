//! Turning a YAML document into a typed object. Every error is reported with its file and line.

use scission_model::{API_VERSION, FieldError, Name, Object, Spec, from_json_locating, unknown_field};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Document, Report, fission};

impl Document {
    /// Removes `apiVersion`, `kind` and `type`, and reports an error unless they have the expected values.
    fn identify(&mut self, expected: &str, report: &mut Report) -> Option<()> {
        let (version, kinds) = (self.take("apiVersion"), ["kind", "type"].map(|field| self.take(field)));
        let (path, problem) = match (version, kinds.iter().flatten().find(|kind| **kind != expected)) {
            _ if !self.value.is_object() => ("", "the document must be a mapping, with kind, metadata and spec".into()),
            _ if kinds == [None, None] => ("", format!("the document needs `kind: {expected}`")),
            (_, Some(other)) => ("kind", format!("the document's kind is {other}, not {expected}")),
            (Some(other), _) if other != API_VERSION && other != fission::API_VERSION => (
                "apiVersion",
                format!(
                    "the document's apiVersion is {other}, and this release reads {API_VERSION} and {}",
                    fission::API_VERSION
                ),
            ),
            _ => return Some(()),
        };
        report.fail(self.place.of(path), problem);
        None
    }

    fn read<T: DeserializeOwned>(self, report: &mut Report) -> Option<T> {
        let complain = |misread| match misread {
            FieldError::Unknown { paths } => {
                paths.iter().for_each(|path| report.fail(self.place.of(path), unknown_field(path)))
            }
            FieldError::Invalid { path, message } => report.fail(self.place.of(&path), message),
        };
        from_json_locating(self.value).map_err(complain).ok()
    }

    /// Decodes a kind that only the CLI reads, and that therefore has no metadata.
    pub(super) fn into_plain<T: DeserializeOwned>(mut self, kind: &str, report: &mut Report) -> Option<T> {
        self.identify(kind, report)?;
        self.read(report)
    }

    /// Decodes and validates a resource. The resource goes in `namespace` unless its document names another.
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
        // Most validation messages begin with the name of their field, which gives us the line.
        let field = error.message.split([' ', ':']).next().unwrap_or_default();
        report.fail(place.of(&format!("spec.{field}")), format_args!("{} \"{}\": {error}", S::NOUN, object.name()));
        None
    }
}
