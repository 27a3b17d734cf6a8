//! A guest's work on one request, which may outlast the start of its response, or its caller.

use std::task::{Context, Poll, ready};

use axum::body::{Body, HttpBody};
use futures::{FutureExt, StreamExt, future::BoxFuture, stream};
use http_body_util::{BodyStream, StreamBody};
use scission_model::Fault;
use tokio_util::{
    sync::{CancellationToken, DropGuard},
    task::TaskTracker,
};

/// If this is dropped unfinished, the work continues on a task of its own, which a shutdown waits for.
pub struct Work<'a> {
    future: Option<BoxFuture<'static, Result<(), Fault>>>,
    background: &'a TaskTracker,
    /// Cancelled if the caller leaves in the middle of a streamed response. A quiet guest would not notice that until
    /// its time limit, so a shutdown does not wait for it.
    abandoned: Option<CancellationToken>,
}

impl<'a> Work<'a> {
    pub fn new(future: BoxFuture<'static, Result<(), Fault>>, background: &'a TaskTracker) -> Self {
        Self { future: Some(future), background, abandoned: None }
    }

    pub fn poll(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Fault>> {
        let result = ready!(self.future.as_mut().map_or(Poll::Pending, |work| work.poll_unpin(context)));
        self.future = None;
        Poll::Ready(result)
    }

    /// Returns the response's body, made to tell this work if it is dropped before its end.
    pub fn follow(&mut self, body: Body) -> Body {
        if body.size_hint().exact().is_some() {
            return body;
        }
        let mut guard = Some(self.abandoned.insert(CancellationToken::new()).clone().drop_guard());
        let end = stream::poll_fn(move |_| {
            guard.take().map(DropGuard::disarm);
            Poll::Ready(None)
        });
        Body::new(StreamBody::new(BodyStream::new(body).chain(end)))
    }
}

impl Drop for Work<'_> {
    fn drop(&mut self) {
        let Some(mut work) = self.future.take() else { return };
        let Ok(runtime) = tokio::runtime::Handle::try_current() else { return };
        let (awaited, abandoned) = (self.background.token(), self.abandoned.take().unwrap_or_default());
        runtime.spawn(async move {
            if abandoned.run_until_cancelled(&mut work).await.is_none() {
                drop(awaited);
                let _ = work.await;
            }
        });
    }
}
