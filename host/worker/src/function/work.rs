//! A guest's work on one request, which may outlast the start of its response, or its caller.

use std::{
    sync::{Arc, OnceLock},
    task::{Context, Poll, ready},
};

use axum::body::{Body, HttpBody};
use futures::{FutureExt, StreamExt, TryStreamExt, future::BoxFuture, stream};
use http_body_util::{BodyStream, StreamBody};
use scission_model::Fault;
use scission_sandbox::Reply;
use tokio::sync::{OwnedSemaphorePermit, oneshot};
use tokio_util::{
    sync::{CancellationToken, DropGuard},
    task::TaskTracker,
};

use super::time_limit::TimeLimit;

/// What a request's work is given once the request has been admitted.
pub struct Admitted {
    pub reply: oneshot::Sender<Reply>,
    /// The request counts against `--concurrency` until this is dropped.
    pub permit: OwnedSemaphorePermit,
    pub time_limit: TimeLimit,
}

/// If this is dropped unfinished, the work continues on a task of its own, which a shutdown waits for.
pub struct Work<'a> {
    future: Option<BoxFuture<'static, Result<(), Fault>>>,
    background: &'a TaskTracker,
    /// Cancelled if the caller leaves in the middle of a streamed response. A quiet guest would not notice that until
    /// its time limit, so a shutdown does not wait for it.
    abandoned: Option<CancellationToken>,
    /// Holds a `Finishing` token from when the response is complete until the work ends.
    answered: Option<Arc<OnceLock<Finishing>>>,
}

/// Counts a function's instances that have answered in full, but are still running. Each clone but the first is one.
#[derive(Clone, Default)]
pub struct Finishing(Arc<()>);

impl Finishing {
    pub fn is_any(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

impl<'a> Work<'a> {
    pub fn new(future: BoxFuture<'static, Result<(), Fault>>, background: &'a TaskTracker) -> Self {
        Self { future: Some(future), background, abandoned: None, answered: None }
    }

    pub fn poll(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Fault>> {
        let result = ready!(self.future.as_mut().map_or(Poll::Pending, |work| work.poll_unpin(context)));
        self.future = None;
        Poll::Ready(result)
    }

    /// Returns the response's body, made to tell this work when it ends, or if it is dropped before that.
    pub fn follow(&mut self, body: Body, length: Option<u64>, finishing: &Finishing) -> Body {
        let answered = Arc::downgrade(self.answered.insert(Arc::default()));
        let finishing = Arc::downgrade(&finishing.0);
        let note_end = move || {
            if let Some((answered, finishing)) = answered.upgrade().zip(finishing.upgrade()) {
                answered.get_or_init(|| Finishing(finishing));
            }
        };
        if body.size_hint().exact().is_some() {
            note_end();
            return body;
        }
        // A body with a declared length is never polled for its end.
        let (mut unsent, note_last_byte) = (length.unwrap_or(u64::MAX), note_end.clone());
        let frames = BodyStream::new(body).inspect_ok(move |frame| {
            unsent = unsent.saturating_sub(frame.data_ref().map_or(0, |data| data.len() as u64));
            if unsent == 0 {
                note_last_byte();
            }
        });
        let mut guard = Some(self.abandoned.insert(CancellationToken::new()).clone().drop_guard());
        let end = stream::poll_fn(move |_| {
            guard.take().map(DropGuard::disarm);
            note_end();
            Poll::Ready(None)
        });
        Body::new(StreamBody::new(frames.chain(end)))
    }
}

impl Drop for Work<'_> {
    fn drop(&mut self) {
        let Some(mut work) = self.future.take() else { return };
        let Ok(runtime) = tokio::runtime::Handle::try_current() else { return };
        let (awaited, abandoned) = (self.background.token(), self.abandoned.take().unwrap_or_default());
        let answered = self.answered.take();
        runtime.spawn(async move {
            let _answered = answered;
            if abandoned.run_until_cancelled(&mut work).await.is_none() {
                drop(awaited);
                let _ = work.await;
            }
        });
    }
}
