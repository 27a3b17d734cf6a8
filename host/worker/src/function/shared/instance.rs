//! A shared instance, and the task that runs its guest.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::Poll,
};

use futures::{FutureExt, future::BoxFuture, task::AtomicWaker};
use parking_lot::Mutex;
use scission_model::Fault;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::inbox::InstanceInbox;

pub struct SharedInstance {
    pub inbox: Arc<InstanceInbox>,
    /// Cancelled once the instance is to take nothing new, and to let go of what it has.
    pub draining: CancellationToken,
    /// Set once the instance's code has been replaced by a faster compile of the same source.
    pub is_superseded: AtomicBool,
    /// Owns the guest. It is here rather than in the task, so that an eviction frees its memory at once.
    life: Mutex<Option<BoxFuture<'static, Fault>>>,
    task: AtomicWaker,
}

impl SharedInstance {
    /// `life` starts a guest and runs it, and returns why it stopped.
    pub fn spawn(inbox: Arc<InstanceInbox>, life: BoxFuture<'static, Fault>) -> Arc<Self> {
        let (draining, life) = (CancellationToken::new(), Some(life).into());
        let instance = Arc::new(Self { inbox, draining, is_superseded: false.into(), life, task: AtomicWaker::new() });
        tokio::spawn(instance.clone().run());
        instance
    }

    async fn run(self: Arc<Self>) {
        let ended = std::future::poll_fn(|context| {
            self.task.register(context.waker());
            let is_closed = self.inbox.is_closed();
            match self.life.lock().as_mut().filter(|_| !is_closed) {
                Some(life) => life.poll_unpin(context).map(Some),
                None => Poll::Ready(None),
            }
        });
        if let Some(fault) = ended.await {
            self.inbox.close(&fault);
        }
        drop(self.life.lock().take());
    }

    /// A guest that is running now is dropped when it next yields.
    fn drop_guest(&self) {
        let life = self.life.try_lock().and_then(|mut life| life.take());
        self.task.wake();
        drop(life);
    }

    pub fn stop(&self, fault: &Fault) {
        self.inbox.close(fault);
        self.drop_guest();
    }

    pub fn stop_if_idle(&self, since: Instant) {
        if self.inbox.close_if_idle(since) {
            self.drop_guest();
        }
    }

    /// Faster code is no reason to close WebSockets, so a superseded instance drains only once it has none.
    pub fn is_draining(&self) -> bool {
        if self.is_superseded.load(Relaxed) && !self.inbox.has_websockets() {
            self.draining.cancel();
        }
        self.draining.is_cancelled()
    }
}
