//! An in-memory copy of one kind, kept current by a watch. Listeners miss no change, and hear
//! of each only once it can be read.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use parking_lot::{Mutex, RwLock};
use scission_model::{Error, Key, Name, Object, Result, Spec};
use serde_json::Value;
use tokio::sync::watch;

use crate::Event;

pub struct Change<'a, S: Spec> {
    pub key: &'a Key,
    pub old: Option<&'a Arc<Object<S>>>,
    pub new: Option<&'a Arc<Object<S>>>,
}

/// A listener returns whether it wants further changes.
type Listener<S> = Box<dyn FnMut(&Change<'_, S>) -> bool + Send>;

pub struct Mirror<S: Spec> {
    contents: RwLock<Contents<S>>,
    /// This lock is held while a change is applied and announced.
    listeners: Mutex<Vec<Listener<S>>>,
    /// The highest resource version that every listener has heard of.
    version: watch::Sender<u64>,
}

struct Contents<S: Spec> {
    objects: BTreeMap<Key, Arc<Object<S>>>,
    index: HashMap<String, BTreeSet<Key>>,
}

pub(crate) fn parse<S: Spec>(value: Value) -> Result<Object<S>> {
    let name = format!("{}/{}", value["metadata"]["namespace"], value["metadata"]["name"]);
    serde_json::from_value(value)
        .map_err(|error| Error::internal(format_args!("cannot read {} {name}: {error}", S::NOUN)))
}

impl<S: Spec> Mirror<S> {
    pub(crate) fn new() -> Self {
        Self {
            contents: RwLock::new(Contents { objects: BTreeMap::new(), index: HashMap::new() }),
            listeners: Mutex::default(),
            version: watch::Sender::new(0),
        }
    }

    pub fn get(&self, key: &Key) -> Option<Arc<Object<S>>> {
        self.contents.read().objects.get(key).cloned()
    }

    /// Returns the objects of one namespace or of all, sorted by namespace and name.
    pub fn list(&self, namespace: Option<&Name>) -> Vec<Arc<Object<S>>> {
        self.page(namespace, None, usize::MAX)
    }

    /// Returns at most `limit` objects of `list`, beginning at the key `from`.
    pub fn page(&self, namespace: Option<&Name>, from: Option<Key>, limit: usize) -> Vec<Arc<Object<S>>> {
        let first = Key::new(namespace.unwrap_or(&Name::least()), &Name::least());
        let contents = self.contents.read();
        let objects =
            contents.objects.range(from.filter(|from| *from > first).unwrap_or(first)..).map(|(_, object)| object);
        objects
            .take_while(|object| namespace.is_none_or(|only| object.namespace() == only))
            .take(limit)
            .cloned()
            .collect()
    }

    /// Returns the objects whose `Spec::index_terms` include the term.
    pub fn find(&self, term: &str) -> Vec<Arc<Object<S>>> {
        let contents = self.contents.read();
        let keys = contents.index.get(term).into_iter().flatten();
        keys.filter_map(|key| contents.objects.get(key).cloned()).collect()
    }

    pub fn find_first(&self, term: &str) -> Option<Arc<Object<S>>> {
        let contents = self.contents.read();
        contents.objects.get(contents.index.get(term)?.first()?).cloned()
    }

    /// Calls the listener for each existing object, and then for each change. The listener must not block.
    pub fn listen(&self, mut listener: impl FnMut(&Change<'_, S>) + Send + 'static) {
        self.listen_while(move |change| {
            listener(change);
            true
        });
    }

    /// Like `listen`, but stops once the listener returns false.
    pub fn listen_while(&self, mut listener: impl FnMut(&Change<'_, S>) -> bool + Send + 'static) {
        let mut listeners = self.listeners.lock();
        let mut existing = self.list(None).into_iter();
        if existing.all(|object| listener(&Change { key: &object.key(), old: None, new: Some(&object) })) {
            listeners.push(Box::new(listener));
        }
    }

    /// Waits for a condition on the mirror's contents.
    pub async fn until(&self, mut condition: impl FnMut() -> bool) {
        let mut changes = self.version.subscribe();
        while !condition() {
            // The sender lives as long as `self`.
            let _ = changes.changed().await;
        }
    }

    /// Waits until every listener has heard of the write that made this resource version.
    pub async fn reached(&self, version: u64) {
        self.until(|| *self.version.borrow() >= version).await;
    }

    pub(crate) fn apply(&self, event: Event) {
        let read = |value| {
            parse::<S>(value)
                .inspect_err(|error| tracing::warn!(cause = ?format!("{error:#}"), "ignoring an object"))
                .ok()
        };
        let mut listeners = self.listeners.lock();
        let mut highest = 0;
        let mut set = |key: Key, version: u64, object: Option<Object<S>>| {
            highest = highest.max(version);
            let new = object.map(Arc::new);
            let old = self.contents.write().set(&key, new.clone());
            if old.as_ref().map(|old| old.metadata.version()) != new.as_ref().map(|new| new.metadata.version()) {
                listeners.retain_mut(|listener| listener(&Change { key: &key, old: old.as_ref(), new: new.as_ref() }));
            }
        };
        match event {
            Event::Listed(values) => {
                let mut gone: BTreeSet<_> = self.contents.read().objects.keys().cloned().collect();
                for object in values.into_iter().filter_map(read) {
                    gone.remove(&object.key());
                    set(object.key(), object.metadata.version(), Some(object));
                }
                gone.into_iter().for_each(|key| set(key, 0, None));
            }
            Event::Applied(value) => {
                read(value).into_iter().for_each(|object| set(object.key(), object.metadata.version(), Some(object)));
            }
            Event::Deleted(mut value) => {
                if let Ok(metadata) = serde_json::from_value::<scission_model::Metadata>(value["metadata"].take()) {
                    set(metadata.key(), metadata.version(), None);
                }
            }
        }
        self.version.send_modify(|version| *version = highest.max(*version));
    }
}

impl<S: Spec> Contents<S> {
    fn set(&mut self, key: &Key, object: Option<Arc<Object<S>>>) -> Option<Arc<Object<S>>> {
        let old = self.objects.remove(key);
        for term in old.iter().flat_map(|old| S::index_terms(old)) {
            if self.index.get_mut(&term).is_some_and(|keys| keys.remove(key) && keys.is_empty()) {
                self.index.remove(&term);
            }
        }
        if let Some(object) = object {
            for term in S::index_terms(&object) {
                self.index.entry(term).or_default().insert(key.clone());
            }
            self.objects.insert(key.clone(), object);
        }
        old
    }
}
