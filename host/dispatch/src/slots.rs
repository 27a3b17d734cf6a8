//! Bounds the deliveries in flight. Those who wait are served in turn, so one backlog cannot keep the others out.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;
use scission_model::Name;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const SLOTS_PER_NAMESPACE: usize = 256;
const SLOTS: usize = 8 * SLOTS_PER_NAMESPACE;

pub struct Slots {
    all: Arc<Semaphore>,
    namespaces: Mutex<HashMap<Name, Weak<Semaphore>>>,
}

/// Room for one delivery, until it is dropped.
pub struct Slot {
    _own: OwnedSemaphorePermit,
    _shared: OwnedSemaphorePermit,
}

impl Default for Slots {
    fn default() -> Self {
        Self { all: Arc::new(Semaphore::new(SLOTS)), namespaces: Mutex::default() }
    }
}

impl Slots {
    /// Waits for one slot, and then takes as many more as are free, up to `most` in all.
    pub async fn take(&self, namespace: &Name, most: usize) -> Vec<Slot> {
        let own = self.of(namespace);
        let first = async {
            Some(Slot {
                _own: own.clone().acquire_owned().await.ok()?,
                _shared: self.all.clone().acquire_owned().await.ok()?,
            })
        };
        let first = first.await;
        let another = || {
            Some(Slot {
                _own: own.clone().try_acquire_owned().ok()?,
                _shared: self.all.clone().try_acquire_owned().ok()?,
            })
        };
        first.into_iter().chain(std::iter::from_fn(another)).take(most).collect()
    }

    fn of(&self, namespace: &Name) -> Arc<Semaphore> {
        let mut namespaces = self.namespaces.lock();
        namespaces.get(namespace).and_then(Weak::upgrade).unwrap_or_else(|| {
            let own = Arc::new(Semaphore::new(SLOTS_PER_NAMESPACE));
            namespaces.retain(|_, other| other.strong_count() > 0);
            namespaces.insert(namespace.clone(), Arc::downgrade(&own));
            own
        })
    }
}
