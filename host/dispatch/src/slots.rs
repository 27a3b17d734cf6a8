//! Bounds the deliveries in flight. Those who wait are served in turn, so one backlog cannot keep the others out.

use std::sync::Arc;

use scission_model::Name;
use scission_store::WeakMap;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const SLOTS_PER_NAMESPACE: usize = 256;
const SLOTS: usize = 8 * SLOTS_PER_NAMESPACE;

pub struct Slots {
    all: Arc<Semaphore>,
    namespaces: WeakMap<Name, Semaphore>,
}

/// Room for one delivery, until it is dropped.
pub struct Slot {
    _own: OwnedSemaphorePermit,
    _shared: OwnedSemaphorePermit,
}

impl Default for Slots {
    fn default() -> Self {
        Self { all: Arc::new(Semaphore::new(SLOTS)), namespaces: WeakMap::default() }
    }
}

impl Slots {
    /// Waits for one slot, and then takes as many more as are free, up to `most` in all.
    pub async fn take(&self, namespace: &Name, most: usize) -> Vec<Slot> {
        let own = self.namespaces.get_or_create(namespace.clone(), || Semaphore::new(SLOTS_PER_NAMESPACE));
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
}
