//! A pre-warmed instance of a loader. It has started its engine, and waits for a function, as a pod
//! in Fission's pool does. Until then it has no files, variables or network, and has run no user's code.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use scission_model::FunctionLimits;
use tokio::{
    sync::OwnedSemaphorePermit,
    time::{sleep, timeout},
};
use wasmtime::{
    Store,
    component::{Instance, InstancePre},
};

use crate::{
    error::Shortage,
    exports::spare,
    guest::{Grants, Guest},
    limits::{Limits, MemoryBudget, MemoryLimit},
    sandbox::{Sandbox, Setup},
};

/// The request that took the last spare should have the CPU first.
const REFILL_PAUSE: Duration = Duration::from_millis(10);
const WARM_UP_LIMIT: Duration = Duration::from_secs(5);

type Waiting = (Store<Guest>, Instance, OwnedSemaphorePermit);

pub(crate) struct Spare {
    sandbox: Arc<Sandbox>,
    pre: InstancePre<Guest>,
    warm_up: spare::GuestIndices,
    waiting: Mutex<Option<Waiting>>,
}

impl Spare {
    /// Returns `None` if the loader does not export `warm-up`.
    pub fn start(sandbox: &Arc<Sandbox>, pre: &InstancePre<Guest>) -> Option<Arc<Self>> {
        let warm_up = spare::GuestIndices::new(pre).ok()?;
        let spare = Arc::new(Self { sandbox: sandbox.clone(), pre: pre.clone(), warm_up, waiting: Mutex::default() });
        spare.refill();
        Some(spare)
    }

    pub fn take(self: &Arc<Self>) -> Option<(Store<Guest>, Instance)> {
        let (store, instance, _slot) = self.waiting.lock().take()?;
        self.refill();
        Some((store, instance))
    }

    /// A loader that fails here, or declines, is not asked again.
    fn refill(self: &Arc<Self>) {
        let spare = self.clone();
        tokio::spawn(async move {
            sleep(REFILL_PAUSE).await;
            let made = timeout(WARM_UP_LIMIT, spare.make()).await;
            *spare.waiting.lock() = made.ok().flatten();
        });
    }

    async fn make(&self) -> Option<Waiting> {
        let slot = self.sandbox.spare_slots.clone().try_acquire_owned().ok()?;
        let limits = Limits {
            memory: MemoryLimit { bytes: FunctionLimits::DEFAULT.memory_bytes, setting: "" },
            budget: MemoryBudget::new(u64::MAX, Shortage::Instances, Box::new(|| false), None),
            cpu: None,
            namespace: None,
        };
        let mut store = self.sandbox.store(&Setup { limits, grants: Grants::default(), output: Arc::new(|_, _| {}) });
        let instance = self.pre.instantiate_async(&mut store).await.ok()?;
        let is_wanted = self.warm_up.load(&mut store, &instance).ok()?.call_warm_up(&mut store).await.ok()?;
        is_wanted.then_some((store, instance, slot))
    }
}
