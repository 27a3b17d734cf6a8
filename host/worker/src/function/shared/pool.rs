//! One revision's shared instances, from their start until they have drained or gone idle.

use std::{
    num::NonZero,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use parking_lot::Mutex;
use scission_model::{Fault, FaultKind};
use scission_sandbox::Arrival;
use tokio::{sync::Semaphore, time::Instant};

use super::{
    exchange::Exchange,
    instance::SharedInstance,
    placement::{Standing, choose},
};

pub const MAX_WEBSOCKETS: usize = 10_000;
/// A draining instance runs for this long after its last exchange, for the work that nothing awaited.
const LINGER: Duration = Duration::from_secs(1);
/// The request that keeps an instance from its event loop should be told of its own time limit first.
const ABSENCE_GRACE: Duration = Duration::from_secs(1);

static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));

pub struct SharedPool {
    /// The oldest is first.
    instances: Mutex<Vec<Arc<SharedInstance>>>,
    /// Spares the requests of a function that has none from taking the lock.
    has_instances: AtomicBool,
    is_once_only: bool,
    pub(super) free_at_start: Arc<AtomicU64>,
    pub(super) websockets: Arc<Semaphore>,
}

impl SharedPool {
    pub fn new(is_once_only: bool) -> Self {
        let websockets = Semaphore::new(MAX_WEBSOCKETS).into();
        Self {
            instances: Mutex::default(),
            has_instances: false.into(),
            is_once_only,
            free_at_start: Arc::default(),
            websockets,
        }
    }

    pub fn has_instances(&self) -> bool {
        self.has_instances.load(Relaxed)
    }

    /// Whether an instance that takes requests has accepted a WebSocket.
    pub fn has_served_websockets(&self) -> bool {
        let is_open = |instance: &Arc<SharedInstance>| !instance.is_draining() && !instance.inbox.is_closed();
        self.has_instances()
            && !self.is_once_only
            && self.instances.lock().iter().any(|instance| instance.inbox.has_upgraded() && is_open(instance))
    }

    fn best(
        &self,
        instances: &[Arc<SharedInstance>],
        exchange: &Exchange,
        current: Option<&Arc<SharedInstance>>,
    ) -> Option<Arc<SharedInstance>> {
        let now = Instant::now();
        let standing = |instance: &Arc<SharedInstance>| {
            let is_current = current.is_some_and(|current| Arc::ptr_eq(current, instance));
            let standing = instance.inbox.standing(is_current, now);
            // A retired revision drains each instance that it starts, so one must keep what it was given.
            let is_wanted = is_current || !(self.is_once_only || instance.is_draining());
            Standing { is_available: standing.is_available && is_wanted, ..standing }
        };
        let standings: Vec<_> = instances.iter().map(standing).collect();
        choose(&standings, exchange.is_handshake, current.is_none(), *CORES).map(|index| instances[index].clone())
    }

    /// Queues a request in the best instance, which may be one from `start`.
    pub(super) fn place(
        &self,
        arrival: Arrival,
        exchange: &Arc<Exchange>,
        start: impl FnOnce(Arrival) -> Arc<SharedInstance>,
    ) -> Arc<SharedInstance> {
        let mut instances = self.instances.lock();
        let best = self.best(&instances, exchange, None);
        self.offer(&mut instances, best, arrival, exchange, start)
    }

    /// Moves a request that is still queued, if another instance has become better. Returns where it is now.
    pub(super) fn reconsider(
        &self,
        current: &Arc<SharedInstance>,
        exchange: &Arc<Exchange>,
        start: impl FnOnce(Arrival) -> Arc<SharedInstance>,
    ) -> Arc<SharedInstance> {
        let mut instances = self.instances.lock();
        let best = self.best(&instances, exchange, Some(current));
        let stays = best.as_ref().is_some_and(|best| Arc::ptr_eq(best, current));
        match (!stays).then(|| current.inbox.withdraw(exchange)).flatten() {
            Some(arrival) => self.offer(&mut instances, best, arrival, exchange, start),
            None => current.clone(),
        }
    }

    fn offer(
        &self,
        instances: &mut Vec<Arc<SharedInstance>>,
        best: Option<Arc<SharedInstance>>,
        mut arrival: Arrival,
        exchange: &Arc<Exchange>,
        start: impl FnOnce(Arrival) -> Arc<SharedInstance>,
    ) -> Arc<SharedInstance> {
        if let Some(instance) = best {
            match instance.inbox.offer(arrival, exchange) {
                Ok(()) => return instance,
                Err(refused) => arrival = refused,
            }
        }
        let instance = start(arrival);
        instances.push(instance.clone());
        self.has_instances.store(true, Relaxed);
        instance
    }

    /// Guests are dropped outside the lock, because that is slow.
    fn list(&self) -> Vec<Arc<SharedInstance>> {
        self.instances.lock().clone()
    }

    /// Has the instances finish what they have, and take nothing new.
    pub fn drain(&self) {
        self.list().iter().for_each(|instance| instance.draining.cancel());
    }

    /// When the last of the instances that are now idle has had its time to finish.
    pub fn lingers_until(&self) -> Option<Instant> {
        self.list().iter().filter_map(|instance| instance.inbox.idle_since()).max().map(|since| since + LINGER)
    }

    pub fn supersede(&self) {
        self.list().iter().for_each(|instance| instance.is_superseded.store(true, Relaxed));
    }

    pub fn longest_idle_since(&self) -> Option<Instant> {
        self.list().iter().filter_map(|instance| instance.inbox.idle_since()).min()
    }

    pub fn evict(&self, since: Instant) {
        self.list().iter().for_each(|instance| instance.stop_if_idle(since));
    }

    /// Stops the instances that have drained, or have kept from their event loops for longer than a request may take.
    /// Returns for how long the instances have been busy since the last sweep.
    pub fn sweep(&self, timeout: Duration) -> Duration {
        let (now, mut busy) = (Instant::now(), Duration::ZERO);
        for instance in self.list() {
            busy += instance.inbox.take_busy_time(now);
            if instance.inbox.absence(now) > timeout + ABSENCE_GRACE && !instance.inbox.is_closed() {
                let cause = format_args!(
                    "the instance was stopped because code blocked its event loop for longer than the time limit of {} s; raise it with --fntimeout",
                    timeout.as_secs()
                );
                instance.stop(&Fault::new(FaultKind::FunctionFailed, cause));
            } else if let Some(since) = now.checked_sub(LINGER).filter(|_| self.is_once_only || instance.is_draining())
            {
                instance.stop_if_idle(since);
            }
        }
        let mut instances = self.instances.lock();
        instances.retain(|instance| !instance.inbox.is_closed());
        self.has_instances.store(!instances.is_empty(), Relaxed);
        busy
    }
}
