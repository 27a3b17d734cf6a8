//! Values that are shared by key, for as long as anyone holds them.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;

/// Every use takes one lock, so keep this off the path of a warm request.
pub struct WeakMap<K, V>(Mutex<HashMap<K, Weak<V>>>);

impl<K, V> Default for WeakMap<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V> WeakMap<K, V> {
    pub fn get(&self, key: &K) -> Option<Arc<V>> {
        self.0.lock().get(key)?.upgrade()
    }

    /// This includes the entries of dropped values, which stay until the next value is created.
    pub fn entry_count(&self) -> usize {
        self.0.lock().len()
    }

    pub fn get_or_create(&self, key: K, create: impl FnOnce() -> V) -> Arc<V> {
        let mut all = self.0.lock();
        all.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let value = Arc::new(create());
            all.retain(|_, other| other.strong_count() > 0);
            all.insert(key, Arc::downgrade(&value));
            value
        })
    }
}
