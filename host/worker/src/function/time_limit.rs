//! When a request's time is up: at its deadline or, under `--streaming`, at the limits of a response that has begun.

use std::{task::Poll, time::Duration};

use axum::body::{Body, HttpBody};
use futures::{FutureExt, StreamExt, stream};
use http_body_util::{BodyExt, BodyStream, StreamBody};
use scission_api::StreamTimer;
use scission_model::{Fault, FaultKind, Streaming};
use tokio::{
    sync::oneshot,
    time::{Instant, sleep, sleep_until, timeout_at},
};
use tokio_util::sync::CancellationToken;

use super::invocation::timed_out;

/// The end that the guest's work has. The token is cancelled when the request's instance is to be replaced.
pub struct TimeLimit(Option<(oneshot::Receiver<StreamTimer>, CancellationToken)>);

/// The end that the response passes through.
pub struct StreamStart(Option<(Streaming, oneshot::Sender<StreamTimer>)>);

pub fn time_limit(
    streaming: Option<Streaming>,
    draining: impl FnOnce() -> CancellationToken,
) -> (StreamStart, TimeLimit) {
    let ends = streaming.map(|limits| (limits, oneshot::channel()));
    let (start, limit) = ends.map(|(limits, (sender, receiver))| ((limits, sender), (receiver, draining()))).unzip();
    (StreamStart(start), TimeLimit(limit))
}

impl TimeLimit {
    pub async fn expired(self, deadline: Instant, timeout: Duration) -> Fault {
        if let Some((stream, draining)) = self.0
            && let Ok(Ok(timer)) = timeout_at(deadline, stream).await
        {
            // Boxed, so that the future of a request that does not stream stays small.
            return Box::pin(stream_expired(timer, draining, timeout)).await;
        }
        sleep_until(deadline).await;
        timed_out(timeout)
    }
}

/// An endless stream must not keep old code or old secrets in use, so a drain gives it only as long as a request has.
async fn stream_expired(timer: StreamTimer, draining: CancellationToken, timeout: Duration) -> Fault {
    tokio::select! {
        fault = timer.expired() => fault,
        () = draining.cancelled().then(|()| sleep(timeout)) => {
            Fault::new(FaultKind::Timeout, "the stream outlasted an update or a shutdown by --fntimeout")
        }
    }
}

impl StreamStart {
    /// Puts a body that is still being written under the streaming limits, if the function has them.
    pub fn begin(self, body: Body) -> Body {
        let Some((limits, sender)) = self.0.filter(|_| body.size_hint().exact().is_none()) else { return body };
        let timer = StreamTimer::start(limits);
        let _ = sender.send(timer.clone());
        timed(body, timer)
    }
}

/// For a body with no guest behind it that could be stopped. It fails once it has passed the limits.
pub fn cut_at_limits(body: Body, limits: Streaming) -> Body {
    let timer = StreamTimer::start(limits);
    let mut frames = BodyStream::new(timed(body, timer.clone()));
    let mut expired = Box::pin(async move { timer.expired().await }.fuse());
    Body::new(StreamBody::new(stream::poll_fn(move |context| match expired.poll_unpin(context) {
        Poll::Ready(fault) => Poll::Ready(Some(Err(axum::Error::new(fault.cause)))),
        Poll::Pending => frames.poll_next_unpin(context),
    })))
}

fn timed(body: Body, timer: StreamTimer) -> Body {
    Body::new(body.map_frame(move |frame| {
        timer.note_activity();
        frame
    }))
}
