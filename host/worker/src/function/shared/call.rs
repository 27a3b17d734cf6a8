//! One request to a shared instance: placing it, passing on its answer, and ending it at its limits.

use std::{sync::Arc, time::Duration};

use axum::body::Body;
use http::{Request, Response};
use hyper::upgrade::OnUpgrade;
use scission_api::{StreamTimer, mark_as_websocket};
use scission_model::{Fault, FaultKind, Streaming};
use scission_sandbox::{Arrival, ReceivedRequest, Reply};
use tokio::{
    sync::{OwnedSemaphorePermit, oneshot},
    time::timeout,
};

use super::{
    exchange::{Answer, Exchange, InputSender},
    inbox::{Allowance, InstanceInbox},
    instance::SharedInstance,
    pool::MAX_WEBSOCKETS,
    tunnel::Tunnel,
};
use crate::function::{
    hosted::HostedFunction,
    invocation::{Invocation, timed_out},
    sharing::Sharing,
    work::Admitted,
};

/// How often a request that the guest has not taken looks for a better instance.
const RECONSIDER_INTERVAL: Duration = Duration::from_millis(50);
/// A draining instance's WebSocket is closed once it has been quiet for this long.
const DRAIN_SILENCE: Duration = Duration::from_secs(1);

/// A request's wish to become a WebSocket.
pub struct Handshake(OnUpgrade);

impl Handshake {
    pub fn take_from(request: &mut Request<Body>) -> Option<Self> {
        request.extensions_mut().remove().map(Self)
    }
}

/// An exchange's place in an instance, which it keeps until this is dropped.
struct Seat {
    exchange: Arc<Exchange>,
    instance: Arc<SharedInstance>,
}

impl Drop for Seat {
    fn drop(&mut self) {
        // Removed first, so that the guest cannot take it after it has been cancelled.
        self.instance.inbox.remove(&self.exchange);
        self.exchange.cancel(Ok(()));
    }
}

impl HostedFunction {
    pub(in crate::function) async fn serve_shared(
        self: &Arc<Self>,
        (request, handshake): (ReceivedRequest, Option<Handshake>),
        mut invocation: Invocation,
        Admitted { reply, permit, time_limit }: Admitted,
        sharing: Sharing,
    ) -> Result<(), Fault> {
        let _websocket = handshake.as_ref().map(|_| self.admit_websocket(sharing)).transpose()?;
        if !self.pool.shared.has_instances() {
            // The code may have been unloaded, and fetching it must not count against the request's time.
            Box::pin(self.prepare_for(&mut invocation)).await?;
        }
        let limits = self.revision.spec.limits;
        let allowance = Allowance { requests: sharing.requests as usize, memory_bytes: limits.memory_bytes };
        let (time_up, (arrival, body)) =
            (time_limit.expired(invocation.deadline, limits.timeout()), request.into_arrival(handshake.is_some()));
        let exchange = Exchange::new(invocation.detached(), body, handshake.is_some());
        let start = |arrival| self.start_shared(allowance, arrival, &exchange);
        let mut seat = Seat { instance: self.pool.shared.place(arrival, &exchange, start), exchange: exchange.clone() };

        let answered = async {
            while timeout(RECONSIDER_INTERVAL, exchange.taken()).await.ok().transpose()?.is_none() {
                seat.instance = self.pool.shared.reconsider(&seat.instance, &exchange, start);
            }
            self.pass_answer(&exchange, reply).await
        };
        let upgraded = tokio::select! {
            biased;
            answered = answered => answered?,
            fault = time_up => return Err(fault),
        };
        drop(permit);
        match handshake.zip(upgraded) {
            Some((handshake, input)) => Box::pin(self.hold_websocket(&seat, handshake, input, allowance)).await,
            None => Ok(()),
        }
    }

    fn admit_websocket(&self, sharing: Sharing) -> Result<OwnedSemaphorePermit, Fault> {
        if !sharing.accepts_websockets {
            let cause = "this function cannot accept a WebSocket; docs/concurrency.md lists the forms that can";
            return Err(Fault::new(FaultKind::Unsupported, cause));
        }
        self.pool.shared.websockets.clone().try_acquire_owned().map_err(|_| {
            self.resources.metrics.count_limit("websockets");
            Fault::new(FaultKind::Busy, format_args!("the function is at its limit of {MAX_WEBSOCKETS} WebSockets"))
        })
    }

    /// Starts an instance with this request in its inbox. What it does while it loads is attributed to that request.
    fn start_shared(
        self: &Arc<Self>,
        allowance: Allowance,
        arrival: Arrival,
        exchange: &Arc<Exchange>,
    ) -> Arc<SharedInstance> {
        let inbox = InstanceInbox::new(allowance, self.pool.shared.free_at_start.clone(), self.log.clone());
        let _ = inbox.offer(arrival, exchange);
        let (function, guests_inbox) = (self.clone(), inbox.clone());
        let mut invocation = exchange.invocation.restarted(self.revision.spec.limits.timeout());
        let life = async move {
            let mut instance = match function.take_or_start(&mut invocation).await {
                Ok(instance) => instance,
                Err(fault) => return fault,
            };
            // A revision counts as in use for as long as anything refers to it.
            let resources = function.resources.clone();
            drop(function);
            guests_inbox.attach(instance.log.clone());
            resources.metrics.fault_of(instance.guest.run(guests_inbox).await)
        };
        SharedInstance::spawn(inbox, Box::pin(life))
    }

    /// Returns when the guest has released the exchange, or has made it a WebSocket.
    async fn pass_answer(
        &self,
        exchange: &Arc<Exchange>,
        mut reply: oneshot::Sender<Reply>,
    ) -> Result<Option<InputSender>, Fault> {
        let answer = tokio::select! {
            biased;
            answer = exchange.answer() => answer,
            () = reply.closed() => {
                exchange.abandon();
                None
            }
        };
        let answer = match answer {
            Some(Answer::Upgrade(mut head, input)) => {
                mark_as_websocket(head.headers_mut());
                let _ = reply.send(Ok(head.map(|()| Body::empty())));
                return Ok(Some(input));
            }
            Some(Answer::Whole(response)) => Some(Ok(response)),
            Some(Answer::Streamed(head)) => Some(Ok(Response::map(head, |()| exchange.body()))),
            Some(Answer::Failure(cause)) => Some(Err(cause)),
            None => None,
        };
        if let Some(Err(Err(untold))) = answer.map(|answer| reply.send(answer)) {
            self.log.failed(Fault::new(FaultKind::FunctionFailed, untold), &exchange.invocation.id);
        }
        let outcome = exchange.outcome().await;
        if outcome.is_err() {
            // The caller's task would otherwise see the fault first, and drop an answer that was given before it.
            tokio::task::yield_now().await;
        }
        outcome.map(|()| None)
    }

    async fn hold_websocket(
        &self,
        Seat { exchange, instance }: &Seat,
        Handshake(peer): Handshake,
        input: InputSender,
        allowance: Allowance,
    ) -> Result<(), Fault> {
        let (spec, limit) = (&self.revision.spec.function_spec, self.revision.spec.limits.timeout());
        let timer = StreamTimer::start(spec.streaming.unwrap_or(Streaming::FOR_WEBSOCKETS));
        let drained = async {
            instance.draining.cancelled().await;
            let _ = timeout(limit, timer.quiet_for(DRAIN_SILENCE)).await;
        };
        let dismissed = async {
            tokio::select! {
                fault = timer.expired() => Err(fault),
                () = drained => Ok(()),
            }
        };
        let tunnel = Tunnel { exchange, timer: &timer, max_message_bytes: allowance.buffer_bytes() };
        match timeout(limit, peer).await {
            Ok(Ok(peer)) => tunnel.carry(peer, input, dismissed).await,
            _ => exchange.abandon(),
        }
        timeout(limit, exchange.outcome()).await.unwrap_or_else(|_| Err(timed_out(limit)))
    }
}
