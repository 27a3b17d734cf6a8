//! The trait that the redb file and Kubernetes both implement. Objects cross it as JSON.

use async_trait::async_trait;
use futures::stream::BoxStream;
use scission_model::{Key, Name, Result, Spec};
use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Kind {
    pub name: &'static str,
    pub plural: &'static str,
}

impl Kind {
    pub const fn of<S: Spec>() -> Self {
        Self { name: S::KIND, plural: S::PLURAL }
    }
}

/// What a write changes. Users own one part and reconcilers the other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// The spec, together with the labels and annotations.
    Spec,
    Status,
}

#[derive(Debug, Clone)]
pub enum Event<T = Value> {
    /// Every object of the kind. A watch starts with this event, and sends it again whenever it may have missed some.
    Listed(Vec<T>),
    Applied(T),
    Deleted(T),
}

impl<T> Event<T> {
    pub(crate) fn filter_map<U>(self, change: impl Fn(T) -> Option<U>) -> Option<Event<U>> {
        match self {
            Self::Listed(objects) => Some(Event::Listed(objects.into_iter().filter_map(change).collect())),
            Self::Applied(object) => change(object).map(Event::Applied),
            Self::Deleted(object) => change(object).map(Event::Deleted),
        }
    }
}

/// Stores objects. An error needs only the right kind, because `Table` writes the message that users see.
#[async_trait]
pub trait Backend: Send + Sync {
    async fn get(&self, kind: Kind, key: &Key) -> Result<Option<Value>>;

    /// Lists the objects of one namespace, or of all.
    async fn list(&self, kind: Kind, namespace: Option<&Name>) -> Result<Vec<Value>>;

    /// Sets the uid, generation, version and creation time. Any status is dropped.
    async fn create(&self, kind: Kind, key: &Key, object: Value) -> Result<Value>;

    /// Fails as `Stale` unless the object's resource version is the stored one.
    async fn replace(&self, kind: Kind, key: &Key, part: Part, object: Value) -> Result<Value>;

    /// If a version is given, fails as `Stale` unless that is the stored version.
    async fn delete(&self, kind: Kind, key: &Key, version: Option<&str>) -> Result<()>;

    /// The stream never ends, and recovers from failures by itself.
    async fn watch(&self, kind: Kind) -> Result<BoxStream<'static, Event>>;
}
