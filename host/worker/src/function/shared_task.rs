//! Work that many requests wait for, and that must go on when they give up.

use futures::{
    FutureExt,
    future::{BoxFuture, Shared, WeakShared},
};
use parking_lot::Mutex;

/// Keeps no result: once the work has ended, the next caller starts it again.
pub struct SharedTask<T>(Mutex<Option<WeakShared<BoxFuture<'static, T>>>>);

impl<T> Default for SharedTask<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone + Send + Sync + 'static> SharedTask<T> {
    /// Returns the work in progress. If there is none, it starts `work` on a task of its own.
    pub fn join(&self, work: impl Future<Output = T> + Send + 'static) -> Shared<BoxFuture<'static, T>> {
        let mut current = self.0.lock();
        let running = current.as_ref().and_then(WeakShared::upgrade).filter(|running| running.peek().is_none());
        running.unwrap_or_else(|| {
            let started = work.boxed().shared();
            *current = started.downgrade();
            tokio::spawn(started.clone());
            started
        })
    }
}

#[cfg(test)]
mod tests {
    use tokio::sync::oneshot;

    use super::*;

    #[tokio::test]
    async fn callers_share_one_run_which_outlives_them_and_is_not_remembered() {
        let (task, (release, released), (report, reported)) =
            (SharedTask::default(), oneshot::channel(), oneshot::channel());
        drop(task.join(async move {
            released.await.unwrap();
            report.send(()).unwrap();
            "first"
        }));
        let second = task.join(async { "second" });
        release.send(()).unwrap();
        reported.await.unwrap();
        assert_eq!(second.await, "first");
        assert_eq!(task.join(async { "third" }).await, "third");
    }
}
