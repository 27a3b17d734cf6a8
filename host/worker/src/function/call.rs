//! One request to a hosted function. The guest runs on the caller's own task, and gets a task of
//! its own only if it outlasts the start of its response, or its caller.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    task::Poll,
    time::Duration,
};

use axum::body::Body;
use futures::{FutureExt, future::BoxFuture};
use http::{Method, Request, Response, header::CONTENT_LENGTH};
use scission_api::{Backend, is_websocket};
use scission_model::{Fault, FaultKind, PREPARATION_ALLOWANCE};
use scission_sandbox::{AbortFlag, GuestError, ReceivedRequest, Reply};
use tokio::{
    sync::{OwnedSemaphorePermit, oneshot},
    time::{Instant, sleep, timeout_at},
};

use super::{
    declared_length,
    hosted::HostedFunction,
    instance::FunctionInstance,
    invocation::{Invocation, request_id, timed_out},
    work::Work,
};

/// A few of a busy guest's time slices.
const FINISHING_WAIT: Duration = Duration::from_millis(25);
const FINISHING_CHECK_INTERVAL: Duration = Duration::from_millis(1);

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
        let permit = self.concurrency.acquire().await.map_err(|fault| {
            self.resources.metrics.count_limit("concurrency");
            self.log.failed(fault, &id)
        })?;
        // A read that was already in progress may have begun before this version, so one wait may not be enough.
        while let Some(version) = self.awaited_configuration(request.headers()) {
            // An error that lasts, such as a missing secret, is reported by the instance that fails to start.
            if let Err(error) = Box::pin(self.reconfigure(version)).await
                && self.awaited_configuration(request.headers()).is_some()
            {
                let cause = format!("the function's secrets or config maps have changed, and cannot be read: {error}");
                return Err(self.log.failed(Fault::new(FaultKind::FunctionFailed, cause), &id));
            }
        }
        let is_head = request.method() == Method::HEAD;
        let (sender, mut reply) = oneshot::channel();
        let abort = AbortFlag::default();
        let mut work =
            Work::new(Box::pin(self.clone().serve(request, sender, permit, abort.clone())), &self.resources.background);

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

        let response = match reply {
            Some(Ok(response)) if response.status().is_informational() => {
                Err("the function answered with a 1xx status".into())
            }
            Some(Ok(response)) if finished => Ok(response),
            Some(Ok(response)) => {
                let length = response.headers().get(CONTENT_LENGTH).and_then(|value| value.to_str().ok()?.parse().ok());
                Ok(response.map(|body| work.follow(abort.guard(body), length, &self.finishing)))
            }
            Some(Err(reason)) => Err(reason),
            None => Err("the function returned without a response".into()),
        };
        match response {
            Ok(response) if !is_head && response.headers().contains_key(CONTENT_LENGTH) => {
                let (log, id) = (self.log.clone(), id.clone());
                let report = move |cause: &str| drop(log.failed(Fault::new(FaultKind::FunctionFailed, cause), &id));
                declared_length::enforce(response, report)
            }
            other => other,
        }
        .map_err(|cause| self.log.failed(Fault::new(FaultKind::FunctionFailed, cause), &id))
    }

    /// Waits briefly for an instance that has already answered. A client's next request then finds what its last one left
    /// in memory, such as a session or a connection.
    async fn await_finishing(&self) -> Option<Box<FunctionInstance>> {
        let end = Instant::now() + FINISHING_WAIT;
        while self.finishing.is_any() && Instant::now() < end && !self.revision.spec.function_spec.once_only {
            sleep(FINISHING_CHECK_INTERVAL).await;
            if let Some(returned) = self.pool.take() {
                return Some(returned);
            }
        }
        self.pool.take()
    }

    /// Starts an instance for a request. The deadline moves back by the time that the worker took to prepare.
    async fn start_for(
        self: &Arc<Self>,
        invocation: &mut Invocation,
    ) -> Result<Result<Box<FunctionInstance>, GuestError>, Fault> {
        if let Some(returned) = self.await_finishing().await {
            return Ok(Ok(returned));
        }
        let (began, limit) = (Instant::now(), self.revision.spec.limits.timeout());
        let prepared = timeout_at(invocation.deadline + PREPARATION_ALLOWANCE, self.prepare()).await.map_err(|_| {
            Fault::new(FaultKind::Timeout, "the worker is still fetching or compiling the function; try again shortly")
        })?;
        invocation.deadline += began.elapsed().min(PREPARATION_ALLOWANCE);
        let started = async { self.start(prepared?, invocation).await };
        timeout_at(invocation.deadline, started).await.map_err(|_| timed_out(limit))
    }

    async fn serve(
        self: Arc<Self>,
        request: Request<Body>,
        reply: oneshot::Sender<Reply>,
        _permit: OwnedSemaphorePermit,
        abort: AbortFlag,
    ) -> Result<(), Fault> {
        let limit = self.revision.spec.limits.timeout();
        let mut invocation = Invocation::begin(request.headers(), limit);
        let (mut instance, id) = (None, invocation.id.clone());
        let served = async {
            let received = timeout_at(invocation.deadline, ReceivedRequest::receive(request)).await;
            let received = received.map_err(|_| timed_out(limit))?;
            let instance = instance.insert(match self.pool.take() {
                Some(idle) => idle,
                // Boxed, so that a warm request's future stays small.
                None => match Box::pin(self.start_for(&mut invocation)).await? {
                    Ok(started) => started,
                    Err(error) => return Ok(Err(error)),
                },
            });
            let deadline = invocation.deadline;
            *instance.invocation.lock() = invocation;
            timeout_at(deadline, instance.guest.handle(received, reply)).await.map_err(|_| timed_out(limit))
        };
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
            Err(timed_out) => (timed_out, Some("time")),
        };
        limit_hit.inspect(|limit| self.resources.metrics.count_limit(limit));
        // Dropping the instance ends a streamed body as if it were complete, so the flag is set first.
        abort.set(true);
        drop(instance);
        Err(self.log.failed(fault, &id))
    }
}
