//! Finding an instance for a request, and learning from a revision's first instance whether its instances are shared.

use std::{sync::Arc, time::Duration};

use scission_model::{Fault, FaultKind, PREPARATION_ALLOWANCE};
use tokio::time::{Instant, sleep, timeout_at};

use super::{
    hosted::{HostedFunction, Prepared},
    instance::FunctionInstance,
    invocation::{Invocation, timed_out},
    sharing::Sharing,
};

/// A few of a busy guest's time slices.
const FINISHING_WAIT: Duration = Duration::from_millis(25);
const FINISHING_CHECK_INTERVAL: Duration = Duration::from_millis(1);

impl HostedFunction {
    /// Returns an instance that has no request.
    pub(super) async fn take_or_start(
        self: &Arc<Self>,
        invocation: &mut Invocation,
    ) -> Result<Box<FunctionInstance>, Fault> {
        if let Some(returned) = self.await_finishing().await {
            return Ok(returned);
        }
        let prepared = self.prepare_for(invocation).await?;
        self.start_for(prepared, invocation).await
    }

    /// Waits briefly for an instance that has already answered. A client's next request then finds what its last one left
    /// in memory, such as a session or a connection.
    async fn await_finishing(&self) -> Option<Box<FunctionInstance>> {
        let end = Instant::now() + FINISHING_WAIT;
        loop {
            let is_any_finishing = self.finishing.is_any() && !self.revision.spec.function_spec.once_only;
            let idle = self.pool.serial.take();
            if idle.is_some() || !is_any_finishing || Instant::now() >= end {
                return idle;
            }
            sleep(FINISHING_CHECK_INTERVAL).await;
        }
    }

    /// The deadline moves back by the time that the worker took to prepare.
    pub(super) async fn prepare_for(self: &Arc<Self>, invocation: &mut Invocation) -> Result<Prepared, Fault> {
        let began = Instant::now();
        let prepared = timeout_at(invocation.deadline + PREPARATION_ALLOWANCE, self.prepare()).await.map_err(|_| {
            Fault::new(FaultKind::Timeout, "the worker is still fetching or compiling the function; try again shortly")
        })?;
        invocation.deadline += began.elapsed().min(PREPARATION_ALLOWANCE);
        prepared.map_err(|error| self.resources.metrics.fault_of(error.into()))
    }

    async fn start_for(&self, prepared: Prepared, invocation: &Invocation) -> Result<Box<FunctionInstance>, Fault> {
        let started = timeout_at(invocation.deadline, self.start(prepared, invocation)).await;
        let started = started.map_err(|_| timed_out(self.revision.spec.limits.timeout()))?;
        started.map_err(|error| self.resources.metrics.fault_of(error))
    }

    /// Requests wait together for the first instance, since each would otherwise start one that it may not need.
    pub(super) async fn learn_sharing(self: &Arc<Self>, invocation: &mut Invocation) -> Result<Sharing, Fault> {
        // A router on Kubernetes waits no longer than this.
        let latest_deadline = invocation.deadline + PREPARATION_ALLOWANCE;
        let prepared = self.prepare_for(invocation).await?;
        let is_serial = !prepared.is_concurrent();
        let known = self.sharing.get().copied();
        let spec = &self.revision.spec.function_spec;
        if let Some(sharing) = known.or_else(|| Sharing::of(spec, None).ok().filter(|_| is_serial)) {
            return Ok(*self.sharing.get_or_init(|| sharing));
        }
        let (function, first) = (self.clone(), invocation.clone());
        let learn = async move {
            let instance = function.start_for(prepared, &first).await?;
            let sharing = instance.sharing;
            function.release(instance);
            Ok(sharing)
        };
        let (began, limit) = (Instant::now(), self.revision.spec.limits.timeout());
        let learnt = timeout_at(invocation.deadline, self.learning.join(learn)).await.map_err(|_| timed_out(limit))?;
        // That instance may have gone to another request, so this one must still have the time to load its own.
        invocation.deadline = latest_deadline.min(invocation.deadline + began.elapsed());
        learnt
    }
}
