//! One request to a hosted function. A guest that serves one at a time runs on the caller's own task, and gets a task of
//! its own only if it outlasts the start of its response, or its caller.

use std::{
    pin::pin,
    sync::{Arc, atomic::Ordering::Relaxed},
    task::Poll,
};

use axum::body::Body;
use futures::{FutureExt, TryFutureExt, future::BoxFuture};
use http::{Method, Request, Response, StatusCode, header::CONTENT_LENGTH};
use scission_api::{Backend, is_websocket};
use scission_model::{Fault, FaultKind};
use scission_sandbox::{AbortFlag, ReceivedRequest, Stage};
use tokio::{sync::oneshot, task::unconstrained, time::timeout_at};

use super::{
    declared_length,
    hosted::HostedFunction,
    invocation::{Invocation, call_depth, request_id, timed_out},
    shared::Handshake,
    time_limit::time_limit,
    work::{Admitted, Work},
};

impl Backend for HostedFunction {
    fn call(self: Arc<Self>, request: Request<Body>) -> BoxFuture<'static, Result<Response<Body>, Fault>> {
        // A function that calls another is holding an instance, so its call does not wait behind new requests.
        let stage = if call_depth(request.headers()) == 0 { Stage::New } else { Stage::Begun };
        Box::pin(async move {
            // This comes first, so that a request that waits for the CPU counts against no limit.
            let admission = self.cpu.admit(stage).await;
            admission.run(pin!(self.respond(request))).await
        })
    }
}

impl HostedFunction {
    /// Every fault is also written to the function's log, under the request's id.
    async fn respond(self: &Arc<Self>, mut request: Request<Body>) -> Result<Response<Body>, Fault> {
        let id = request_id(request.headers());
        let is_handshake = is_websocket(request.headers());
        let handshake = is_handshake.then(|| Handshake::take_from(&mut request)).flatten();
        if is_handshake && handshake.is_none() {
            let cause = "this connection cannot become a WebSocket; connect to the function's route with HTTP/1.1";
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
        let (stream_start, time_limit) =
            time_limit(self.revision.spec.function_spec.streaming, || self.pool.next_drain());
        let serve =
            self.clone().serve(request, handshake, Admitted { reply: sender, permit, time_limit }, abort.clone());
        let mut work = Work::new(serve, &self.resources.background);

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
            Some(Ok(response)) if is_handshake && response.status() == StatusCode::SWITCHING_PROTOCOLS => {
                return Ok(response);
            }
            Some(Ok(response)) if response.status().is_informational() => {
                Err("the function answered with a 1xx status".into())
            }
            Some(Ok(response)) if finished => Ok(response),
            Some(Ok(response)) => {
                let length = response.headers().get(CONTENT_LENGTH).and_then(|value| value.to_str().ok()?.parse().ok());
                Ok(response.map(|body| work.follow(abort.guard(stream_start.begin(body)), length, &self.finishing)))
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

    /// This is not an `async fn`, whose future would hold each argument twice. A warm request pays for that future's size,
    /// which is also why the rarer paths are boxed.
    fn serve(
        self: Arc<Self>,
        request: Request<Body>,
        handshake: Option<Handshake>,
        admitted: Admitted,
        abort: AbortFlag,
    ) -> BoxFuture<'static, Result<(), Fault>> {
        let limit = self.revision.spec.limits.timeout();
        let mut invocation = Invocation::begin(request.headers(), limit);
        let mut request = ReceivedRequest::new(request);
        let (function, id) = (self.clone(), invocation.id.clone());
        let served = async move {
            if request.has_small_unread_body() {
                timeout_at(invocation.deadline, request.read_body()).await.map_err(|_| timed_out(limit))?;
            }
            let sharing = match self.sharing.get() {
                Some(sharing) => *sharing,
                None => Box::pin(self.learn_sharing(&mut invocation)).await?,
            };
            // A request may have something to tell the function's WebSockets, so it goes where they are.
            if sharing.requests > 1 || handshake.is_some() || self.pool.shared.has_served_websockets() {
                return Box::pin(self.serve_shared((request, handshake), invocation, admitted, sharing)).await;
            }
            // If the request has waited since it arrived, as for its body, a flood of others may have woken with it.
            let admission = match self.cpu.try_admit() {
                Some(admission) => admission,
                None => Box::pin(timeout_at(invocation.deadline, self.cpu.admit(Stage::Begun)))
                    .await
                    .map_err(|_| timed_out(limit))?,
            };
            let began = std::time::Instant::now();
            let served = admission.run(pin!(self.serve_serially(&mut request, &mut invocation, admitted, abort))).await;
            self.busy_micros.fetch_add(began.elapsed().as_micros() as u64, Relaxed);
            served
        };
        Box::pin(served.map_err(move |fault| {
            if fault.kind == FaultKind::Timeout {
                function.resources.metrics.count_limit("time");
            }
            function.log.failed(fault, &id)
        }))
    }

    async fn serve_serially(
        self: &Arc<Self>,
        request: &mut ReceivedRequest,
        invocation: &mut Invocation,
        Admitted { reply, permit: _permit, time_limit }: Admitted,
        abort: AbortFlag,
    ) -> Result<(), Fault> {
        let mut instance = match self.pool.serial.take() {
            Some(idle) => idle,
            None => Box::pin(self.take_or_start(invocation)).await?,
        };
        let time_up = time_limit.expired(invocation.deadline, self.revision.spec.limits.timeout());
        std::mem::swap(&mut *instance.invocation.lock(), invocation);
        let served = tokio::select! {
            biased;
            handled = instance.guest.handle(request, reply) => {
                handled.map_err(|error| self.resources.metrics.fault_of(error))
            }
            // A guest may spend all of the task's budget in each turn, and the timer would then never be polled.
            fault = unconstrained(time_up) => Err(fault),
        };
        match served {
            // Dropping the instance ends a streamed body as if it were complete, so the flag is set first.
            Err(_) => abort.set(true),
            Ok(()) if self.revision.spec.function_spec.once_only => {}
            Ok(()) => self.release(instance),
        }
        served
    }
}
