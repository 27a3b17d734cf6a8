//! The Kubernetes shape that every resource has, wherever it is stored.

use std::{borrow::Cow, collections::BTreeMap, fmt::Debug, sync::Arc};

use jiff::Timestamp;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    error::{Error, Result},
    value::name::{Key, Name},
};

pub const API_VERSION: &str = "scission.io/v1";

/// The desired state of one kind of resource.
pub trait Spec: Debug + Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static {
    type Status: Debug + Clone + Default + PartialEq + Serialize + DeserializeOwned + Send + Sync;

    const KIND: &str;
    const PLURAL: &str;
    /// The word for this kind in messages.
    const NOUN: &str;

    /// Checks everything that can be known from the object alone.
    fn validate(&self, namespace: &Name) -> Result<()>;

    /// Returns the object's index terms: the strings by which watchers can look it up, such as one for each object that
    /// it refers to.
    fn index_terms(_object: &Object<Self>) -> Vec<String> {
        Vec::new()
    }

    /// Returns the index term of the objects that refer to the object with this key.
    fn term(key: &Key) -> String {
        format!("{}:{key}", Self::KIND)
    }

    /// Returns a copy without the values that the API must never show, or `None` if this kind has no such values.
    fn redacted(&self) -> Option<Self> {
        None
    }

    /// Restores the values that `redacted` removed, in a spec that a client has read and sent back.
    fn restore_redacted(&mut self, _stored: &Self) {}

    fn not_found(key: &Key) -> Error {
        let Key { namespace, name } = key;
        Error::not_found(format_args!("there is no {} \"{name}\" in namespace {namespace}", Self::NOUN))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(bound = "", rename_all = "camelCase")]
pub struct Object<S: Spec> {
    #[serde(default)]
    pub api_version: String,
    #[serde(default)]
    pub kind: String,
    pub metadata: Metadata,
    pub spec: S,
    #[serde(default)]
    pub status: S::Status,
}

impl<S: Spec> Object<S> {
    pub fn new(key: Key, spec: S) -> Self {
        Self {
            api_version: API_VERSION.into(),
            kind: S::KIND.into(),
            metadata: Metadata::new(key),
            spec,
            status: S::Status::default(),
        }
    }

    pub fn key(&self) -> Key {
        self.metadata.key()
    }

    pub fn name(&self) -> &Name {
        &self.metadata.name
    }

    pub fn namespace(&self) -> &Name {
        &self.metadata.namespace
    }

    /// Returns the object as the API shows it, with secret values redacted.
    pub fn shown(self: Arc<Self>) -> Arc<Self> {
        match self.spec.redacted() {
            Some(spec) => Self { spec, ..(*self).clone() }.into(),
            None => self,
        }
    }

    pub fn validate(&self) -> Result<()> {
        self.spec.validate(self.namespace())
    }
}

impl<S: Spec<Status: JsonSchema> + JsonSchema> JsonSchema for Object<S> {
    fn schema_name() -> Cow<'static, str> {
        S::KIND.into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "object",
            "required": ["metadata", "spec"],
            "properties": {
                "apiVersion": { "const": API_VERSION },
                "kind": { "const": S::KIND },
                "metadata": generator.subschema_for::<Metadata>(),
                "spec": generator.subschema_for::<S>(),
                "status": generator.subschema_for::<S::Status>(),
            },
        })
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NoStatus {}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Metadata {
    pub name: Name,
    #[serde(default = "Name::default_namespace")]
    pub namespace: Name,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub uid: String,
    /// A version that changes with every write. A write that gives an older version is refused.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub resource_version: String,
    /// A number that increases whenever the spec changes.
    #[serde(default)]
    pub generation: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub creation_timestamp: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
}

impl Metadata {
    pub fn new(Key { namespace, name }: Key) -> Self {
        Self {
            name,
            namespace,
            uid: String::new(),
            resource_version: String::new(),
            generation: 0,
            creation_timestamp: None,
            labels: BTreeMap::new(),
            annotations: BTreeMap::new(),
        }
    }

    pub fn key(&self) -> Key {
        Key::new(&self.namespace, &self.name)
    }

    /// Returns the resource version as a number, which grows with each write to any object of this kind.
    pub fn version(&self) -> u64 {
        self.resource_version.parse().unwrap_or(0)
    }
}

/// Names another object, which must be in the same namespace.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reference {
    pub name: Name,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace: Option<Name>,
}

impl Reference {
    pub fn to(name: &Name) -> Self {
        Self { name: name.clone(), namespace: None }
    }

    pub(crate) fn validate(&self, field: &str, own: &Name) -> Result<()> {
        match &self.namespace {
            Some(other) if other != own => Err(Error::invalid(format_args!(
                "{field} names namespace {other}, but references must stay in {own}; create \"{}\" there",
                self.name
            ))),
            _ => Ok(()),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Truth {
    True,
    False,
    /// Work is under way.
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    #[serde(rename = "type")]
    pub kind: String,
    pub status: Truth,
    pub reason: String,
    #[serde(default)]
    pub message: String,
    #[schemars(with = "String")]
    pub last_transition_time: Timestamp,
}

/// The part of a status that says whether the object works, and why not.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Readiness {
    /// The generation of the spec that this status describes.
    pub observed_generation: u64,
    pub conditions: Vec<Condition>,
}

impl Readiness {
    /// Returns the message of the Ready condition.
    pub fn message(&self) -> &str {
        self.conditions.first().map_or("", |ready| &ready.message)
    }

    pub fn set(&mut self, generation: u64, status: Truth, reason: &str, message: impl Into<String>) {
        let unchanged = self.conditions.first().filter(|ready| ready.status == status);
        let last_transition_time = unchanged.map_or_else(
            || Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default(),
            |ready| ready.last_transition_time,
        );
        self.observed_generation = generation;
        self.conditions = vec![Condition {
            kind: "Ready".into(),
            status,
            reason: reason.into(),
            message: message.into(),
            last_transition_time,
        }];
    }

    /// Returns the Ready condition, unless it describes an older spec.
    pub fn current(&self, metadata: &Metadata) -> Option<&Condition> {
        self.conditions.first().filter(|_| self.observed_generation >= metadata.generation)
    }

    /// Returns the Ready condition, once it is current and no work is under way.
    pub fn settled(&self, metadata: &Metadata) -> Option<&Condition> {
        self.current(metadata).filter(|ready| ready.status != Truth::Unknown)
    }
}
