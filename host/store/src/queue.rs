//! The loop that reconcilers run on. One key is never reconciled twice at once, a change during
//! a pass causes another, a pass that fails or panics is retried, and only so many passes run at once.

use std::{collections::HashMap, panic::AssertUnwindSafe, sync::Arc, time::Duration};

use futures::FutureExt;
use parking_lot::Mutex;
use scission_model::{Error, ErrorKind, Key, Name, Result};
use tokio::{
    sync::{Notify, Semaphore},
    time::timeout,
};

use crate::WeakMap;

const FIRST_RETRY: Duration = Duration::from_millis(50);
const LONGEST_RETRY: Duration = Duration::from_secs(10);
/// A pass may wait minutes for a build or a pod, so one namespace gets only a small share of the passes.
const MAX_PASSES_PER_NAMESPACE: usize = 64;
const MAX_PASSES: usize = 16 * MAX_PASSES_PER_NAMESPACE;

pub trait Reconcile: Send + Sync + 'static {
    /// A reconciler whose passes may never end must limit its own work, or they would use up the queue's limit.
    const LIMITS_ITSELF: bool = false;

    /// Moves one object towards its spec. The object may be gone.
    fn reconcile(&self, key: &Key) -> impl Future<Output = Result<()>> + Send;
}

pub struct Queue<R> {
    reconciler: R,
    /// The keys that are waiting or being reconciled. Notifying a key's entry asks for another pass.
    active: Mutex<HashMap<Key, Arc<Notify>>>,
    permits: Semaphore,
    namespace_permits: WeakMap<Name, Semaphore>,
}

impl<R: Reconcile> Queue<R> {
    pub fn new(reconciler: R) -> Arc<Self> {
        Arc::new(Self {
            reconciler,
            active: Mutex::default(),
            permits: Semaphore::new(MAX_PASSES),
            namespace_permits: WeakMap::default(),
        })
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

    async fn pass(&self, key: &Key, again: &Notify) -> Result<()> {
        let own =
            self.namespace_permits.get_or_create(key.namespace.clone(), || Semaphore::new(MAX_PASSES_PER_NAMESPACE));
        let _permits = if R::LIMITS_ITSELF { None } else { Some((own.acquire().await, self.permits.acquire().await)) };
        // This pass will see the changes that came while it waited.
        let _ = again.notified().now_or_never();
        // The pass is boxed, so that a key that is only waiting takes little memory.
        let pass = Box::pin(async { self.reconciler.reconcile(key).await });
        AssertUnwindSafe(pass).catch_unwind().await.unwrap_or_else(|_| Err(Error::internal("the reconciler panicked")))
    }

    async fn run(self: Arc<Self>, key: Key, again: Arc<Notify>) {
        let mut delay = FIRST_RETRY;
        loop {
            match self.pass(&key, &again).await {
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

#[cfg(test)]
mod tests {
    use tokio::sync::{mpsc, oneshot};

    use super::*;

    /// Reports each pass, which then lasts until the test ends it. The pass panics if the test drops its sender.
    struct Held(mpsc::UnboundedSender<(Key, oneshot::Sender<()>)>);

    impl Reconcile for Held {
        async fn reconcile(&self, key: &Key) -> Result<()> {
            let (end, ended) = oneshot::channel();
            self.0.send((key.clone(), end)).unwrap();
            ended.await.unwrap();
            Ok(())
        }
    }

    fn key(namespace: usize, name: usize) -> Key {
        format!("n{namespace}/k{name}").parse().unwrap()
    }

    #[tokio::test]
    async fn a_pass_that_panics_is_retried() {
        let (sender, mut passes) = mpsc::unbounded_channel();
        Queue::new(Held(sender)).push(key(0, 0));
        drop(passes.recv().await);
        let (retried, end) = passes.recv().await.unwrap();
        assert_eq!(retried, key(0, 0));
        end.send(()).unwrap();
    }

    #[tokio::test]
    async fn passes_are_limited_and_a_busy_namespace_leaves_room_for_another() {
        let (sender, mut passes) = mpsc::unbounded_channel();
        let (queue, mut held) = (Queue::new(Held(sender)), Vec::new());
        for namespace in 0..MAX_PASSES / MAX_PASSES_PER_NAMESPACE {
            (0..2 * MAX_PASSES_PER_NAMESPACE).for_each(|name| queue.push(key(namespace, name)));
            for _ in 0..MAX_PASSES_PER_NAMESPACE {
                let (begun, end) = passes.recv().await.unwrap();
                assert_eq!(begun.namespace, key(namespace, 0).namespace);
                held.push(end);
            }
        }
        queue.push(key(99, 0));
        while queue.namespace_permits.get(&key(99, 0).namespace).is_none() {
            tokio::task::yield_now().await;
        }
        assert!(passes.try_recv().is_err());
        held.pop().unwrap().send(()).unwrap();
        assert_eq!(passes.recv().await.unwrap().0, key(99, 0));
    }
}
