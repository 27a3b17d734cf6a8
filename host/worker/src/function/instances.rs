//! All of one revision's instances that no single request owns.

use parking_lot::Mutex;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::{
    instance::FunctionInstance,
    pool::{Evictable, InstancePool},
    shared::SharedPool,
};

pub struct Instances {
    /// Idle instances that take one request at a time, or have yet to be shared.
    pub serial: InstancePool<Box<FunctionInstance>>,
    pub shared: SharedPool,
    next_drain: Mutex<CancellationToken>,
}

impl Instances {
    pub fn new(is_once_only: bool) -> Self {
        Self { serial: InstancePool::new(), shared: SharedPool::new(is_once_only), next_drain: Mutex::default() }
    }

    /// Returns a token that the next `drain` cancels.
    pub fn next_drain(&self) -> CancellationToken {
        self.next_drain.lock().clone()
    }

    /// Drops the idle instances, and has the others finish what they have.
    pub fn drain(&self) {
        self.serial.clear();
        self.shared.drain();
        std::mem::take(&mut *self.next_drain.lock()).cancel();
    }
}

impl Evictable for Instances {
    fn longest_idle_since(&self) -> Option<Instant> {
        self.serial.longest_idle_since().into_iter().chain(self.shared.longest_idle_since()).min()
    }

    fn evict(&self, since: Instant) {
        self.serial.evict(since);
        self.shared.evict(since);
    }
}
