//! A function's `env` and `envFrom`, in Kubernetes' forms. They may name a secret's keys, but never hold its values.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer, ser::SerializeMap};

use crate::{
    error::{Error, Result},
    resource::configuration::{DataKind, MAX_DECLARED, check_key},
    value::{name::Name, variable::Variable},
};

/// The platform sets variables whose names begin with these.
const RESERVED_PREFIXES: [&str; 2] = ["FISSION_", "SCISSION_"];
/// With these, whoever can write a secret or config map could run code in the function. Fission refuses them too.
const RESERVED_NAMES: [&str; 3] = ["LD_PRELOAD", "NODE_OPTIONS", "PYTHONPATH"];
/// These would redirect the function's traffic. Clients read them in either case.
const PROXY_NAMES: [&str; 4] = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"];
/// A prefix is copied for each key, so it must be short.
const MAX_PREFIX_BYTES: usize = 253;
const NAME_RULE: &str = "a variable's name has only letters, digits, -, _ and ., and does not begin with a digit";

/// One of a function's environment variables.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FunctionVariable {
    pub name: String,
    #[serde(default)]
    pub value: String,
    /// Takes the value from a secret or config map, in place of `value`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value_from: Option<ValueSource>,
}

/// A literal has its `value` even if that is empty, because stored revisions are named for that form.
impl Serialize for FunctionVariable {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_map(None)?;
        fields.serialize_entry("name", &self.name)?;
        if self.value_from.is_none() || !self.value.is_empty() {
            fields.serialize_entry("value", &self.value)?;
        }
        if let Some(source) = &self.value_from {
            fields.serialize_entry("valueFrom", source)?;
        }
        fields.end()
    }
}

/// A key of either a secret or a config map.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ValueSource {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret_key_ref: Option<KeySelector>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config_map_key_ref: Option<KeySelector>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct KeySelector {
    pub name: Name,
    pub key: String,
    /// Lets the function run without this value, if the object or its key is missing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
}

/// Either a secret or a config map, each of whose keys becomes a variable.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct VariableSource {
    /// Text to put before each key.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub prefix: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<DataSelector>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config_map_ref: Option<DataSelector>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DataSelector {
    pub name: Name,
    /// Lets the function run without these variables, if the object is missing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
}

fn one_of<'a, T>(secret: &'a Option<T>, config_map: &'a Option<T>) -> Option<(DataKind, &'a T)> {
    match (secret, config_map) {
        (Some(selector), None) => Some((DataKind::Secret, selector)),
        (None, Some(selector)) => Some((DataKind::ConfigMap, selector)),
        _ => None,
    }
}

/// The inverse of `one_of`.
fn by_kind<T>(kind: DataKind, selector: T) -> (Option<T>, Option<T>) {
    match kind {
        DataKind::Secret => (Some(selector), None),
        DataKind::ConfigMap => (None, Some(selector)),
    }
}

/// Kubernetes' rule, as it was before 1.32, so that a name is usable on every cluster and in one process alike.
fn is_usable(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name != "."
        && !name.starts_with("..")
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

/// Returns why a secret or config map cannot set the variable of this name, if it cannot.
pub(crate) fn objection_to(name: &str) -> Option<&'static str> {
    let is_reserved = RESERVED_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || RESERVED_NAMES.contains(&name)
        || PROXY_NAMES.iter().any(|proxy| proxy.eq_ignore_ascii_case(name));
    match is_reserved {
        true => Some("that name is reserved, and only a literal value (-e) can set it"),
        false => (!is_usable(name)).then_some(NAME_RULE),
    }
}

impl From<Variable> for FunctionVariable {
    fn from(Variable { name, value }: Variable) -> Self {
        Self { name, value, value_from: None }
    }
}

impl FunctionVariable {
    pub fn from_key(name: String, kind: DataKind, selector: KeySelector) -> Self {
        let (secret_key_ref, config_map_key_ref) = by_kind(kind, selector);
        Self { name, value: String::new(), value_from: Some(ValueSource { secret_key_ref, config_map_key_ref }) }
    }

    pub fn literal(&self) -> Option<Variable> {
        self.value_from.is_none().then(|| Variable { name: self.name.clone(), value: self.value.clone() })
    }

    /// Returns the key that holds the value, or `None` for a literal.
    pub fn selector(&self) -> Option<(DataKind, &KeySelector)> {
        self.value_from.as_ref().and_then(|source| one_of(&source.secret_key_ref, &source.config_map_key_ref))
    }

    /// A literal may have a reserved or repeated name, since stored functions may have those.
    pub(crate) fn validate_all(variables: &[Self]) -> Result<()> {
        variables.iter().filter_map(Self::literal).try_for_each(|literal| literal.validate())?;
        let (mut names, mut objects) = (BTreeSet::new(), BTreeSet::new());
        names.extend(variables.iter().filter(|variable| variable.value_from.is_none()).map(|variable| &variable.name));
        for variable in variables.iter().filter(|variable| variable.value_from.is_some()) {
            let refusal = |why: &str| Error::invalid(format_args!("variable {:?} {why}", variable.name));
            let (kind, selector) = variable
                .selector()
                .ok_or_else(|| refusal("needs either secretKeyRef or configMapKeyRef in its valueFrom"))?;
            if !variable.value.is_empty() {
                return Err(refusal("has both value and valueFrom; keep one"));
            }
            check_key(&selector.key)?;
            if let Some(why) = objection_to(&variable.name) {
                return Err(refusal(&format!("cannot come from a {kind}: {why}; rename it, as in NAME/KEY:VARIABLE")));
            }
            if !names.insert(&variable.name) {
                return Err(refusal("is set twice; keep one"));
            }
            objects.insert((kind, &selector.name));
        }
        if objects.len() > MAX_DECLARED {
            return Err(Error::invalid(format_args!("env may name at most {MAX_DECLARED} secrets and config maps")));
        }
        Ok(())
    }
}

impl VariableSource {
    pub fn of(kind: DataKind, name: Name) -> Self {
        let (secret_ref, config_map_ref) = by_kind(kind, DataSelector { name, optional: false });
        Self { prefix: String::new(), secret_ref, config_map_ref }
    }

    /// Returns `None` only for a source that is not valid.
    pub fn selector(&self) -> Option<(DataKind, &DataSelector)> {
        one_of(&self.secret_ref, &self.config_map_ref)
    }

    pub(crate) fn validate_all(sources: &[Self]) -> Result<()> {
        if sources.len() > MAX_DECLARED {
            return Err(Error::invalid(format_args!("envFrom may have at most {MAX_DECLARED} entries")));
        }
        for source @ Self { prefix, .. } in sources {
            if source.selector().is_none() {
                return Err(Error::invalid("each entry of envFrom needs either secretRef or configMapRef"));
            }
            if prefix.len() > MAX_PREFIX_BYTES {
                return Err(Error::invalid(format_args!(
                    "a prefix in envFrom may have at most {MAX_PREFIX_BYTES} bytes"
                )));
            }
            if !prefix.is_empty() && !is_usable(prefix) {
                return Err(Error::invalid(format_args!("envFrom cannot have the prefix {prefix:?}: {NAME_RULE}")));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_literal_is_serialized_as_stored_revisions_have_it_and_a_reference_has_no_value() {
        let written = |value| serde_json::to_string(&from_value::<FunctionVariable>(value).unwrap()).unwrap();
        assert_eq!(written(json!({ "name": "A" })), r#"{"name":"A","value":""}"#);
        assert_eq!(written(json!({ "value": "1", "name": "A" })), r#"{"name":"A","value":"1"}"#);
        let reference = r#"{"name":"A","valueFrom":{"secretKeyRef":{"name":"db","key":"url"}}}"#;
        assert_eq!(written(serde_json::from_str(reference).unwrap()), reference);
    }

    #[test]
    fn only_a_literal_may_have_a_reserved_odd_or_repeated_name() {
        let validate = |list| FunctionVariable::validate_all(&from_value::<Vec<_>>(list).unwrap());
        let key = json!({ "name": "db", "key": "url" });
        let sourced = |name: &str| json!({ "name": name, "valueFrom": { "secretKeyRef": key } });
        for name in ["FISSION_STATE_URL", "SCISSION_SIGNATURE", "NODE_OPTIONS", "https_proxy", "1A", "A B", "é"] {
            assert_eq!(validate(json!([{ "name": name }, { "name": name }])), Ok(()));
            assert!(validate(json!([sourced(name)])).unwrap_err().message.contains("cannot come from a secret"));
        }
        assert_eq!(validate(json!([sourced("A"), sourced("app.url-2")])), Ok(()));
        for (list, cause) in [
            (json!([sourced("A"), { "name": "A" }]), "is set twice"),
            (json!([sourced("A"), sourced("A")]), "is set twice"),
            (json!([sourced("")]), "a variable's name"),
            (json!([{ "name": "A", "value": "1", "valueFrom": { "secretKeyRef": key } }]), "both value and valueFrom"),
            (json!([{ "name": "A", "valueFrom": {} }]), "needs either"),
            (json!([{ "name": "A", "valueFrom": { "secretKeyRef": key, "configMapKeyRef": key } }]), "needs either"),
            (json!([{ "name": "A", "valueFrom": { "secretKeyRef": { "name": "db", "key": "a/b" } } }]), "not a key"),
        ] {
            let error = validate(list).unwrap_err();
            assert!(error.message.contains(cause), "{error}");
        }
    }

    #[test]
    fn a_source_names_one_object_and_has_a_usable_prefix() {
        let validate = |source| VariableSource::validate_all(&[from_value(source).unwrap()]).is_ok();
        let db = json!({ "name": "db" });
        assert!(validate(json!({ "prefix": "DB_", "secretRef": db })));
        assert!(!validate(json!({ "prefix": "A=", "secretRef": db })));
        assert!(!validate(json!({ "prefix": "A".repeat(MAX_PREFIX_BYTES + 1), "secretRef": db })));
        assert!(!validate(json!({ "prefix": "DB_" })));
        assert!(!validate(json!({ "secretRef": db, "configMapRef": db })));
    }
}
