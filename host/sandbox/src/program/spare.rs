//! A pre-warmed instance of a loader. It has started its engine, and waits for a function, as a pod
//! in Fission's pool does. Until then it has no files, variables or network, and has run no user's code.

use std::{mem::replace, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{
    sync::OwnedSemaphorePermit,
    time::{Instant, sleep, timeout},
};
use wasmtime::{
    Store,
    component::{Instance, InstancePre},
};

use crate::{
    error::GuestError,
    exports::spare,
    guest::Guest,
    sandbox::{Sandbox, Setup},
};

/// The request that took the last spare should have the CPU first.
const REFILL_PAUSE: Duration = Duration::from_millis(10);
const WARM_UP_LIMIT: Duration = Duration::from_secs(5);
const RETRY_PAUSE: Duration = Duration::from_secs(5);

type Waiting = (Store<Guest>, Instance, OwnedSemaphorePermit);

enum State {
    Warming,
    Ready(Box<Waiting>),
    /// The first cold start after this time tries again.
    Failed {
        retry_at: Instant,
    },
    /// The loader wants no spares.
    Declined,
}

pub(crate) struct Spare {
    sandbox: Arc<Sandbox>,
    pre: InstancePre<Guest>,
    warm_up: spare::GuestIndices,
    state: Mutex<State>,
}

impl Spare {
    /// Returns `None` if the loader does not export `warm-up`.
    pub fn start(sandbox: &Arc<Sandbox>, pre: &InstancePre<Guest>) -> Option<Arc<Self>> {
        let warm_up = spare::GuestIndices::new(pre).ok()?;
        let spare =
            Arc::new(Self { sandbox: sandbox.clone(), pre: pre.clone(), warm_up, state: State::Warming.into() });
        spare.refill();
        Some(spare)
    }

    pub fn take(self: &Arc<Self>) -> Option<(Store<Guest>, Instance)> {
        let mut state = self.state.lock();
        match &*state {
            State::Ready(_) => {}
            State::Failed { retry_at } if *retry_at <= Instant::now() => {}
            _ => return None,
        }
        self.refill();
        let State::Ready(waiting) = replace(&mut *state, State::Warming) else { return None };
        let (store, instance, _slot) = *waiting;
        Some((store, instance))
    }

    fn refill(self: &Arc<Self>) {
        let spare = self.clone();
        tokio::spawn(async move {
            sleep(REFILL_PAUSE).await;
            let too_slow = |_| Err(GuestError::OverLimit("time", "the loader's `warm-up` took too long".into()));
            *spare.state.lock() = match timeout(WARM_UP_LIMIT, spare.make()).await.unwrap_or_else(too_slow) {
                Ok(state) => state,
                Err(error) => {
                    tracing::warn!("cannot warm up a spare instance, so the next cold start is slower: {error}");
                    State::Failed { retry_at: Instant::now() + RETRY_PAUSE }
                }
            };
        });
    }

    async fn make(&self) -> Result<State, GuestError> {
        let slot = self.sandbox.spare_slots.clone().try_acquire_owned();
        // Other loaders hold all the slots for now, which is no fault.
        let Ok(slot) = slot else { return Ok(State::Failed { retry_at: Instant::now() + RETRY_PAUSE }) };
        let mut store = self.sandbox.store(&Setup::unassigned());
        let instance = self.pre.instantiate_async(&mut store).await?;
        let is_wanted = self.warm_up.load(&mut store, &instance)?.call_warm_up(&mut store).await?;
        Ok(if is_wanted { State::Ready(Box::new((store, instance, slot))) } else { State::Declined })
    }
}
