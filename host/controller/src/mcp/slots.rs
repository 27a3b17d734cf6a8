//! Limits the calls in progress, since each holds its response in memory. A namespace cannot use another's slots.

use std::sync::Arc;

use scission_model::Name;
use scission_store::WeakMap;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Fission has this many for all namespaces together.
pub(super) const CALLS_PER_NAMESPACE: usize = 64;

#[derive(Clone, Default)]
pub(super) struct CallSlots(Arc<WeakMap<Name, Semaphore>>);

impl CallSlots {
    /// Waits for a slot. Dropping the result frees it.
    pub async fn take(&self, namespace: &Name) -> Option<OwnedSemaphorePermit> {
        self.0.get_or_create(namespace.clone(), || Semaphore::new(CALLS_PER_NAMESPACE)).acquire_owned().await.ok()
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn a_full_namespace_waits_and_holds_up_no_other() {
        let slots = CallSlots::default();
        let take = |namespace: &str| slots.take(&namespace.parse().unwrap()).now_or_never().flatten();
        let mut held: Vec<_> = (0..CALLS_PER_NAMESPACE).map(|_| take("busy").unwrap()).collect();
        assert!(take("busy").is_none() && take("other").is_some());
        held.pop();
        assert!(take("busy").is_some());
        drop(held);
        drop(take("third"));
        assert_eq!(slots.0.entry_count(), 1);
    }
}
