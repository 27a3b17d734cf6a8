//! All of one revision's instances that no single request owns.

use tokio::time::Instant;

use super::{
    instance::FunctionInstance,
    pool::{Evictable, InstancePool},
    shared::SharedPool,
};

pub struct Instances {
    /// Idle instances that take one request at a time, or have yet to be shared.
    pub serial: InstancePool<Box<FunctionInstance>>,
    pub shared: SharedPool,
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
