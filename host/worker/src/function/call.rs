//! One request to a hosted function. The guest runs on the caller's own task, and gets a task of
//! its own only if it outlasts the start of its response, or its caller.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    task::{Context, Poll, ready},
};

use axum::body::Body;
use futures::{FutureExt, future::BoxFuture};
use http::{Request, Response};
use scission_api::{Backend, is_websocket};
use scission_model::{Fault, FaultKind};
use scission_sandbox::{AbortFlag, GuestError, ReceivedRequest, Reply};
use tokio::{
    sync::{OwnedSemaphorePermit, oneshot},
    time::timeout_at,
};

use super::{
    hosted::HostedFunction,
    invocation::{Invocation, request_id, timed_out},
};

/// The guest's work on a request. If this is dropped unfinished, the work continues on a task of its own.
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
        let id = request_id(request.headers());
        if is_websocket(request.headers()) {
            let cause = "a WASI function cannot hold a WebSocket; stream a response instead, or run it as a container on Kubernetes";
            return Err(self.log.failed(Fault::new(FaultKind::Unsupported, cause), &id));
        }
        if let Some(version) = self.awaited_configuration(request.headers()) {
            let stale = |error| {
                Fault::new(
                    FaultKind::FunctionFailed,
                    format_args!("the function's secrets or config maps have changed, and cannot be read: {error}"),
                )
            };
            Box::pin(self.reconfigure(Some(version))).await.map_err(|error| self.log.failed(stale(error), &id))?;
        }
        let permit = self.concurrency.acquire().await.map_err(|fault| {
            self.resources.metrics.count_limit("concurrency");
            self.log.failed(fault, &id)
        })?;
        let (sender, mut reply) = oneshot::channel();
        let abort = AbortFlag::default();
        let mut work = Work(Some(Box::pin(self.clone().serve(request, sender, permit, abort.clone()))));

        let mut unanswered = false;
        let (reply, finished) = std::future::poll_fn(|context| {
            if let Poll::Ready(result) = work.poll(context) {
                return Poll::Ready(result.map(|()| (reply.try_recv().ok(), true)));
            }
            if !unanswered && let Poll::Ready(received) = reply.poll_unpin(context) {
                match received {
                    Ok(reply) => return Poll::Ready(Ok((Some(reply), false))),
                    // The guest dropped its reply. Its result, when it ends, will say why.
                    Err(_) => unanswered = true,
                }
            }
            Poll::Pending
        })
        .await?;

        let failed = |cause: &str| self.log.failed(Fault::new(FaultKind::FunctionFailed, cause), &id);
        match reply {
            Some(Ok(response)) if response.status().is_informational() => {
                Err(failed("the function answered with a 1xx status"))
            }
            Some(Ok(response)) if finished => Ok(response),
            Some(Ok(response)) => Ok(response.map(|body| abort.guard(body))),
            Some(Err(reason)) => Err(failed(&reason)),
            None => Err(failed("the function returned without a response")),
        }
    }

    async fn serve(
        self: Arc<Self>,
        request: Request<Body>,
        reply: oneshot::Sender<Reply>,
        _permit: OwnedSemaphorePermit,
        abort: AbortFlag,
    ) -> Result<(), Fault> {
        let limit = self.revision.spec.limits.timeout();
        let invocation = Invocation::begin(request.headers(), limit);
        let (mut instance, id) = (None, invocation.id.clone());
        let served = timeout_at(invocation.deadline, async {
            let received = ReceivedRequest::receive(request).await;
            let instance = instance.insert(match self.pool.take() {
                Some(idle) => idle,
                // Boxed, so that a warm request's future stays small.
                None => Box::pin(self.start(&invocation)).await?,
            });
            *instance.invocation.lock() = invocation;
            instance.guest.handle(received, reply).await
        });
        let began = std::time::Instant::now();
        let served = served.await;
        self.busy_micros.fetch_add(began.elapsed().as_micros() as u64, Relaxed);
        let (fault, limit_hit) = match served {
            Ok(Ok(())) => {
                if let Some(instance) = instance.filter(|_| !self.revision.spec.function_spec.once_only) {
                    self.release(instance);
                }
                return Ok(());
            }
            Ok(Err(error @ GuestError::NoRoom(_))) => (Fault::new(FaultKind::Busy, error), Some("capacity")),
            Ok(Err(GuestError::OverLimit(limit, message))) => {
                (Fault::new(FaultKind::FunctionFailed, message), Some(limit))
            }
            Ok(Err(error)) => (Fault::new(FaultKind::FunctionFailed, error), None),
            Err(_) => (timed_out(limit), Some("time")),
        };
        limit_hit.inspect(|limit| self.resources.metrics.count_limit(limit));
        // Dropping the instance ends a streamed body as if it were complete, so the flag is set first.
        abort.set(true);
        drop(instance);
        Err(self.log.failed(fault, &id))
    }
}
