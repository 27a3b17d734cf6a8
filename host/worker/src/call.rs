//! One request to a hosted function. The guest runs on the caller's own task, and gets a task of
//! its own only if it outlasts the start of its response, or its caller.

use std::{
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed, Ordering::SeqCst},
    },
    task::{Context, Poll, ready},
};

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use futures::{FutureExt, future::BoxFuture};
use http::{Request, Response};
use http_body::Frame;
use scission_api::{Backend, is_websocket};
use scission_model::{Fault, FaultKind};
use scission_sandbox::{Arrived, GuestError, Reply};
use tokio::{
    sync::{OwnedSemaphorePermit, oneshot},
    time::timeout,
};

use crate::{HostedFunction, lineage::Lineage};

pub(crate) fn timed_out(limit: std::time::Duration) -> Fault {
    let cause = format_args!("it passed its time limit of {} s; raise it with --fntimeout", limit.as_secs());
    Fault::new(FaultKind::Timeout, cause)
}

/// The guest's work on a request. If dropped unfinished, it goes on by itself.
struct Work(Option<BoxFuture<'static, Result<(), Fault>>>);

impl Work {
    fn poll(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Fault>> {
        let result = ready!(self.0.as_mut().map_or(Poll::Pending, |work| work.poll_unpin(context)));
        self.0 = None;
        Poll::Ready(result)
    }
}

impl Drop for Work {
    fn drop(&mut self) {
        if let (Some(work), Ok(runtime)) = (self.0.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(work);
        }
    }
}

impl Backend for HostedFunction {
    fn call(self: Arc<Self>, request: Request<Body>) -> BoxFuture<'static, Result<Response<Body>, Fault>> {
        Box::pin(self.respond(request))
    }
}

impl HostedFunction {
    /// Every fault is also written to the function's log, under the request's id.
    async fn respond(self: Arc<Self>, request: Request<Body>) -> Result<Response<Body>, Fault> {
        let lineage = Lineage::of(request.headers());
        let id = lineage.request_id.clone();
        if is_websocket(request.headers()) {
            let cause = "a WASI function cannot hold a WebSocket; stream a response instead, or run it as a container on Kubernetes";
            return Err(self.log.failed(Fault::new(FaultKind::Unsupported, cause), &id));
        }
        if let Some(version) = self.awaited_configuration(request.headers()) {
            let stale = |error| {
                Fault::new(
                    FaultKind::FunctionFailed,
                    format_args!("its secrets or config maps have changed, and cannot be read: {error}"),
                )
            };
            Box::pin(self.reconfigure(Some(version))).await.map_err(|error| self.log.failed(stale(error), &id))?;
        }
        let turn = self.turns.take().await.map_err(|fault| {
            self.host.metrics.count_limit("concurrency");
            self.log.failed(fault, &id)
        })?;
        let (sender, mut reply) = oneshot::channel();
        let broken = Arc::new(AtomicBool::new(false));
        let mut work = Work(Some(Box::pin(self.clone().serve(request, lineage, sender, turn, broken.clone()))));

        let mut unanswered = false;
        let (reply, finished) = std::future::poll_fn(|context| {
            if let Poll::Ready(result) = work.poll(context) {
                return Poll::Ready(result.map(|()| (reply.try_recv().ok(), true)));
            }
            if !unanswered && let Poll::Ready(received) = reply.poll_unpin(context) {
                match received {
                    Ok(reply) => return Poll::Ready(Ok((Some(reply), false))),
                    // The reason comes when the guest ends.
                    Err(_) => unanswered = true,
                }
            }
            Poll::Pending
        })
        .await?;

        let failed = |cause: &str| self.log.failed(Fault::new(FaultKind::FunctionFailed, cause), &id);
        match reply {
            Some(Ok(response)) if response.status().is_informational() => Err(failed("it answered with a 1xx status")),
            Some(Ok(response)) if finished => Ok(response),
            Some(Ok(response)) => Ok(response.map(|body| Body::new(Streaming { body, broken }))),
            Some(Err(reason)) => Err(failed(&reason)),
            None => Err(failed("it returned without a response")),
        }
    }

    async fn serve(
        self: Arc<Self>,
        request: Request<Body>,
        lineage: Lineage,
        reply: oneshot::Sender<Reply>,
        _turn: OwnedSemaphorePermit,
        broken: Arc<AtomicBool>,
    ) -> Result<(), Fault> {
        let limit = self.revision.spec.limits.timeout();
        let (mut live, id) = (None, lineage.request_id.clone());
        let served = timeout(limit, async {
            let arrived = Arrived::of(request).await;
            let live = live.insert(match self.take_idle() {
                Some(idle) => idle,
                // Boxed, so that a warm request's future stays small.
                None => Box::pin(self.start(&lineage)).await?,
            });
            live.begin(lineage);
            live.instance.handle(arrived, reply).await
        });
        let began = std::time::Instant::now();
        let served = served.await;
        self.busy_micros.fetch_add(began.elapsed().as_micros() as u64, Relaxed);
        let (fault, limit_hit) = match served {
            Ok(Ok(())) => {
                live.filter(|_| !self.revision.spec.function_spec.once_only)
                    .into_iter()
                    .for_each(|live| self.put_idle(live));
                return Ok(());
            }
            Ok(Err(error @ GuestError::NoRoom(_))) => (Fault::new(FaultKind::Busy, error), Some("capacity")),
            Ok(Err(GuestError::OverLimit(limit, message))) => {
                (Fault::new(FaultKind::FunctionFailed, message), Some(limit))
            }
            Ok(Err(error)) => (Fault::new(FaultKind::FunctionFailed, error), None),
            Err(_) => (timed_out(limit), Some("time")),
        };
        limit_hit.inspect(|limit| self.host.metrics.count_limit(limit));
        // Before the instance goes, since that ends the body as if all were well.
        broken.store(true, SeqCst);
        drop(live);
        Err(self.log.failed(fault, &id))
    }
}

/// A body that the guest is still writing. If the guest fails, the caller sees it cut short.
struct Streaming {
    body: Body,
    broken: Arc<AtomicBool>,
}

impl HttpBody for Streaming {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        Poll::Ready(match ready!(Pin::new(&mut self.body).poll_frame(context)) {
            None if self.broken.load(SeqCst) => Some(Err(axum::Error::new("the function failed while answering"))),
            frame => frame,
        })
    }
}
