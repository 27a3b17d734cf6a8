//! Sharing the CPU: a running guest yields at every tick, and a throttled one then sleeps until it is within its limit.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    thread::{self, Thread},
    time::Duration,
};

use parking_lot::Mutex;
use scission_model::Result;
use tokio::time::Instant;
use wasmtime::{Engine, UpdateDeadline};

use super::{cpu::CpuAccount, governor::Governor};
use crate::error::{GuestError, Shortage};

/// The longest that a busy guest delays its neighbours on a thread.
const TICK: Duration = Duration::from_millis(2);
/// The clock stops after this many ticks with no guest at work. A guest that wakes later has
/// passed its deadline by then, so it starts the clock again at once.
const IDLE_TICKS: u32 = 25;
/// How often the process's memory is sampled. A guest can allocate some tens of MiB in this time.
const SAMPLE_TICKS: u32 = 5;
/// CPU time that a throttled function may save up, as Linux's scheduler period allows.
const BURST: Duration = Duration::from_millis(100);

pub(crate) struct Clock {
    wanted: Arc<AtomicBool>,
    thread: Thread,
    pub governor: Arc<Governor>,
}

impl Clock {
    pub fn start(engine: &Engine, governor: Arc<Governor>) -> Result<Arc<Self>> {
        let (engine, wanted) = (engine.weak(), Arc::new(AtomicBool::new(false)));
        let (asked, sampler) = (wanted.clone(), governor.clone());
        let ticking = thread::Builder::new().name("epoch".into()).spawn(move || {
            let (mut idle, mut ticks) = (IDLE_TICKS, 0u32);
            while let Some(()) = engine.upgrade().map(|engine| engine.increment_epoch()) {
                idle = if asked.swap(false, SeqCst) { 0 } else { idle + 1 };
                if idle > IDLE_TICKS {
                    thread::park();
                    idle = 0;
                }
                ticks = ticks.wrapping_add(1);
                if ticks % SAMPLE_TICKS == 0 || sampler.is_overloaded() {
                    sampler.sample();
                }
                thread::sleep(TICK);
            }
        })?;
        Ok(Arc::new(Self { wanted, thread: ticking.thread().clone(), governor }))
    }

    /// Call whenever a guest is given a deadline.
    pub fn keep_ticking(&self) {
        if !self.wanted.load(SeqCst) {
            self.wanted.store(true, SeqCst);
            self.thread.unpark();
        }
    }

    /// A guest with no account needs no CPU permit: it is a builder on its own thread, or a spare warming up.
    pub fn on_tick(
        self: &Arc<Self>,
        share: Option<&CpuShare>,
        account: Option<Arc<CpuAccount>>,
    ) -> wasmtime::Result<UpdateDeadline> {
        if self.governor.is_overloaded() {
            return Err(GuestError::NoRoom(Shortage::Process).into());
        }
        let (clock, resume) = (self.clone(), share.map(|share| share.charge(TICK)));
        let pause = async move {
            if let Some(resume) = resume.filter(|resume| *resume > Instant::now()) {
                tokio::time::sleep_until(resume).await;
            }
            match account {
                Some(account) => account.continue_guest().await,
                None => tokio::task::yield_now().await,
            }
            clock.keep_ticking();
        };
        Ok(UpdateDeadline::YieldCustom(1, Box::pin(pause)))
    }
}

/// The CPU limit of one function, shared by all of its instances.
pub struct CpuShare {
    millicores: u32,
    paid_until: Mutex<Instant>,
}

impl CpuShare {
    pub fn new(millicores: u32) -> Self {
        Self { millicores: millicores.max(1), paid_until: Mutex::new(Instant::now()) }
    }

    /// Charges for so much CPU time. Returns the time at which the guest may continue.
    pub(super) fn charge(&self, work: Duration) -> Instant {
        let cost = work * 1000 / self.millicores;
        let mut paid_until = self.paid_until.lock();
        *paid_until = Instant::now().checked_sub(BURST).map_or(*paid_until, |floor| floor.max(*paid_until)) + cost;
        *paid_until
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quarter_of_a_core_waits_four_ticks_for_each() {
        let share = CpuShare::new(250);
        *share.paid_until.lock() += Duration::from_secs(3600);
        let first = share.charge(TICK);
        assert_eq!(share.charge(TICK) - first, TICK * 4);
    }
}
