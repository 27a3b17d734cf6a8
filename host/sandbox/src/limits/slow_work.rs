//! Runs the host calls that take longer than a time slice, such as making an RSA key.
//!
//! An epoch cannot interrupt native code, so such a call would hold up every request on its thread. It gets a thread of
//! its own instead, at a lower priority than requests, and its CPU time counts against the function's limit.

use std::{sync::Arc, thread, time::Duration};

use scission_model::{Error, Name};
use tokio::{sync::oneshot, time::Instant};

use super::{clock::CpuShare, governor::Governor, per_guest::Limits};
use crate::{error::GuestError, system};

/// The longest that a throttled thread sleeps before it looks whether its guest is still there.
const MAX_SLEEP: Duration = Duration::from_millis(100);

/// One guest's way to run slow work.
pub struct SlowWork {
    governor: Arc<Governor>,
    share: Option<Arc<CpuShare>>,
    namespace: Option<Name>,
}

/// Keeps slow work within its function's CPU limit.
pub struct Pace<'a> {
    share: Option<&'a CpuShare>,
    /// How much of the thread's CPU time has been charged.
    charged: Duration,
    is_abandoned: &'a dyn Fn() -> bool,
}

impl SlowWork {
    pub(crate) fn new(governor: Arc<Governor>, limits: &Limits) -> Self {
        Self { governor, share: limits.cpu.clone(), namespace: limits.namespace.clone() }
    }

    /// The work must end within about a second, or call `Pace::proceed` more often than that.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Pace<'_>) -> T + Send + 'static,
    ) -> Result<T, GuestError> {
        // Without this, requests that time out could each start work that the function never pays for.
        self.wait_for_share().await;
        // Builders have no namespace, and queue together.
        let permit = self.governor.slow_threads.acquire(&self.namespace.clone().unwrap_or_else(Name::least)).await;
        let (share, (sender, receiver)) = (self.share.clone(), oneshot::channel());
        let on_thread = move || {
            system::lower_priority();
            let is_abandoned = &|| sender.is_closed();
            let mut pace = Pace { share: share.as_deref(), charged: Duration::ZERO, is_abandoned };
            let output = work(&mut pace);
            pace.charge();
            drop(permit);
            let _ = sender.send(output);
        };
        thread::Builder::new().name("slow-work".into()).spawn(on_thread).map_err(Error::wrap_internal)?;
        let output = receiver.await.map_err(Error::wrap_internal)?;
        self.wait_for_share().await;
        Ok(output)
    }

    async fn wait_for_share(&self) {
        let resume = self.share.as_ref().map(|share| share.charge(Duration::ZERO));
        if let Some(resume) = resume.filter(|resume| *resume > Instant::now()) {
            tokio::time::sleep_until(resume).await;
        }
    }
}

impl Pace<'_> {
    /// Sleeps while the function is over its CPU limit. Returns false once the guest has gone, as at its deadline.
    pub fn proceed(&mut self) -> bool {
        let resume = self.charge();
        while !(self.is_abandoned)() {
            match resume.and_then(|resume| resume.checked_duration_since(Instant::now())) {
                Some(rest) => thread::sleep(rest.min(MAX_SLEEP)),
                None => return true,
            }
        }
        false
    }

    /// Returns the time at which a throttled function may continue.
    fn charge(&mut self) -> Option<Instant> {
        let (share, used) = (self.share?, system::thread_cpu_time());
        Some(share.charge(used.saturating_sub(std::mem::replace(&mut self.charged, used))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn slow_work(share: Option<Arc<CpuShare>>) -> SlowWork {
        SlowWork { governor: Governor::new(u64::MAX), share, namespace: None }
    }

    #[tokio::test]
    async fn work_is_told_to_stop_when_its_guest_has_gone() {
        let ((started, has_started), (stopped, has_stopped)) = (oneshot::channel(), oneshot::channel());
        let endless = |pace: &mut Pace<'_>| {
            started.send(pace.proceed()).unwrap();
            while pace.proceed() {}
            stopped.send(()).unwrap();
        };
        let slow_work = slow_work(None);
        tokio::select! {
            _ = slow_work.run(endless) => panic!("the work ended while its guest waited"),
            proceeded = has_started => assert!(proceeded.unwrap()),
        }
        has_stopped.await.unwrap();
    }

    #[tokio::test]
    async fn a_throttled_function_pays_for_its_work() {
        let (share, start) = (Arc::new(CpuShare::new(100)), Instant::now());
        let spin = |_: &mut Pace<'_>| while system::thread_cpu_time() < Duration::from_millis(5) {};
        slow_work(Some(share.clone())).run(spin).await.unwrap();
        let paid_until = share.charge(Duration::ZERO);
        assert!(paid_until >= start + Duration::from_millis(50), "5 ms cost a tenth of a core 50 ms");
    }
}
