//! The loop that reconcilers run on. One key is never reconciled twice at once, a change during
//! a pass causes another, and a failed pass is retried.

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures::FutureExt;
use parking_lot::Mutex;
use scission_model::{ErrorKind, Key, Result};
use tokio::{sync::Notify, time::timeout};

const FIRST_RETRY: Duration = Duration::from_millis(50);
const LONGEST_RETRY: Duration = Duration::from_secs(10);

pub trait Reconcile: Send + Sync + 'static {
    /// Moves one object towards its spec. The object may be gone.
    fn reconcile(&self, key: &Key) -> impl Future<Output = Result<()>> + Send;
}

pub struct Queue<R> {
    reconciler: R,
    /// The keys that are being reconciled. Notifying a key's entry asks for another pass.
    active: Mutex<HashMap<Key, Arc<Notify>>>,
}

impl<R: Reconcile> Queue<R> {
    pub fn new(reconciler: R) -> Arc<Self> {
        Arc::new(Self { reconciler, active: Mutex::default() })
    }

    pub fn push(self: &Arc<Self>, key: Key) {
        let mut active = self.active.lock();
        match active.get(&key) {
            Some(again) => again.notify_one(),
            None => {
                let again = Arc::new(Notify::new());
                active.insert(key.clone(), again.clone());
                tokio::spawn(self.clone().run(key, again));
            }
        }
    }

    async fn run(self: Arc<Self>, key: Key, again: Arc<Notify>) {
        let mut delay = FIRST_RETRY;
        loop {
            match self.reconciler.reconcile(&key).await {
                Ok(()) => {
                    let mut active = self.active.lock();
                    if again.notified().now_or_never().is_none() {
                        active.remove(&key);
                        return;
                    }
                    delay = FIRST_RETRY;
                }
                Err(error) => {
                    // Losing a race with another writer is routine.
                    if !matches!(error.kind, ErrorKind::Stale | ErrorKind::NotFound) {
                        tracing::warn!(%key, cause = ?format!("{error:#}"), "reconciling failed; retrying");
                    }
                    let _ = timeout(delay, again.notified()).await;
                    delay = LONGEST_RETRY.min(delay * 2);
                }
            }
        }
    }
}
