//! Hands a connection's messages to the consumer. The broker hears of a message's outcome only once that is known.

use std::{
    convert::Infallible,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
    time::Duration,
};

use async_trait::async_trait;
use futures::{FutureExt, StreamExt, TryStreamExt};
use scission_model::{Error, MqTrigger, Result};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use super::{
    inbox::{Content, Deliveries, Delivery, Inbox, MAX_BODY_BYTES},
    seam::{Consumer, Outlet},
};

/// A message waits before it is given back, since it returns at once. The wait doubles while none succeeds.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Done,
    /// The broker is to deliver it again.
    GiveBack,
    /// The broker is never to deliver it again.
    Reject,
}

/// A protocol's part in a connection that is ready for messages.
#[async_trait]
pub(super) trait Session: Sync {
    type Receipt: Send + Sync;

    fn outlet(&self) -> Arc<dyn Outlet>;

    /// Has messages sent to the inbox until `stop`, and returns once no more can come.
    async fn supply(&self, stop: &CancellationToken) -> Result<()>;

    /// Keeps the broker from giving a message to anyone else.
    async fn keep_claim(&self, receipt: &Self::Receipt) -> Infallible;

    async fn settle(&self, receipt: &Self::Receipt, verdict: Verdict) -> Result<()>;
}

pub(super) struct Pump<'a> {
    pub(super) trigger: &'a MqTrigger,
    pub(super) consumer: Arc<dyn Consumer>,
    pub(super) stop: &'a CancellationToken,
}

impl Pump<'_> {
    pub(super) fn inbox<Receipt>(&self) -> (Inbox<Receipt>, Deliveries<Receipt>) {
        Inbox::new(self.trigger.namespace(), self.trigger.spec.concurrency())
    }

    /// Returns the name by which the broker's operator can tell which trigger this is. Names have no underscores.
    pub(super) fn client_name(&self) -> String {
        format!("scission_{}_{}", self.trigger.namespace(), self.trigger.name())
    }

    /// Returns the response and error topics.
    pub(super) fn outputs(&self) -> Vec<&str> {
        let spec = &self.trigger.spec;
        [spec.resp_topic.as_str(), spec.error_topic.as_str()].into_iter().filter(|topic| !topic.is_empty()).collect()
    }

    /// Runs a part of connecting, which `stop` cuts short.
    pub(super) async fn unless_stopped<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.stop.run_until_cancelled(work).await.unwrap_or_else(|| Err(Error::unavailable("the trigger has stopped")))
    }

    pub(super) async fn run<S: Session>(&self, session: &S, mut deliveries: Deliveries<S::Receipt>) -> Result<()> {
        self.consumer.connected(session.outlet());
        let failures = AtomicU32::new(0);
        let work = futures::stream::poll_fn(|context| deliveries.poll_recv(context))
            .take_until(self.stop.cancelled())
            .map(Ok)
            .try_for_each_concurrent(usize::from(self.trigger.spec.concurrency()), |delivery| {
                self.process(session, delivery, &failures)
            })
            .boxed();
        tokio::try_join!(work, session.supply(self.stop))?;
        while let Ok(late) = deliveries.try_recv() {
            session.settle(&late.receipt, Verdict::GiveBack).await?;
        }
        Ok(())
    }

    async fn process<S: Session>(
        &self,
        session: &S,
        delivery: Delivery<S::Receipt>,
        failures: &AtomicU32,
    ) -> Result<()> {
        let Delivery { receipt, content, held: _held } = delivery;
        let verdict = tokio::select! {
            verdict = self.judge(content, session.outlet(), failures) => verdict,
            never = session.keep_claim(&receipt) => match never {},
        };
        session.settle(&receipt, verdict).await
    }

    async fn judge(&self, content: Content, outlet: Arc<dyn Outlet>, failures: &AtomicU32) -> Verdict {
        let trigger = self.trigger.key();
        if matches!(content, Content::TooLarge) {
            tracing::warn!(%trigger, "rejected a message of more than {} MiB", MAX_BODY_BYTES >> 20);
            return Verdict::Reject;
        }
        let Err(error) = self.handle(content, outlet).await else {
            failures.store(0, Ordering::Relaxed);
            return Verdict::Done;
        };
        if !self.stop.is_cancelled() {
            tracing::warn!(%trigger, reason = ?error.message, "a message goes back to its broker");
        }
        let pause = FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(failures.fetch_add(1, Ordering::Relaxed)));
        self.stop.run_until_cancelled(tokio::time::sleep(pause.min(LONGEST_PAUSE))).await;
        Verdict::GiveBack
    }

    async fn handle(&self, content: Content, outlet: Arc<dyn Outlet>) -> Result<()> {
        let (message, _reservation) =
            content.into_message().ok_or_else(|| Error::unavailable("its namespace holds too many large messages"))?;
        let consumer = self.consumer.clone();
        // A guest may run on its caller's task, and must not hold up the connection's.
        let task = tokio::spawn(async move { consumer.handle(message, &*outlet).await });
        AbortOnDropHandle::new(task).await.map_err(Error::wrap_internal)?
    }
}
