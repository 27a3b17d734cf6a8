//! The instance slots and the memory that all functions on a worker share. Idle instances give way to new ones, and
//! the last of each is kept for namespaces that have little.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
    time::Duration,
};

use parking_lot::Mutex;
use scission_model::Name;
use scission_sandbox::{Governor, GuestError, MemoryBudget, Reclaim, Shortage};
use tokio::{
    sync::Semaphore,
    time::{Instant, sleep},
};

use super::{
    concurrency::QUEUE_TIMEOUT,
    instances::Instances,
    pool::ActivePools,
    share::{Share, Slot},
};

const POLL_INTERVAL: Duration = Duration::from_millis(5);
/// A namespace has little if it has less than the worker's slots, or its memory, divided by this.
const SMALL_SHARE_DIVISOR: u32 = 16;

type Pools = Arc<ActivePools<Instances>>;

#[derive(Debug, Clone, Copy)]
pub struct Capacity {
    pub instances: u32,
    pub memory_bytes: u64,
}

pub struct Room {
    pub capacity: Capacity,
    pub pools: Pools,
    pub memory: Arc<MemoryBudget>,
    shares: Mutex<HashMap<Name, Weak<Share>>>,
    slots: Arc<Semaphore>,
}

impl Room {
    pub fn new(capacity: Capacity) -> Self {
        let pools = ActivePools::new();
        Self {
            capacity,
            memory: MemoryBudget::new(capacity.memory_bytes, Shortage::Instances, reclaim(&pools, None), None),
            pools,
            shares: Mutex::default(),
            slots: Arc::new(Semaphore::new(capacity.instances as usize)),
        }
    }

    pub fn instance_count(&self) -> u32 {
        self.capacity.instances - self.slots.available_permits() as u32
    }

    /// The fraction in use of the slots or of the memory, whichever is greater.
    pub fn fullness(&self) -> f64 {
        let slots = f64::from(self.instance_count()) / f64::from(self.capacity.instances);
        slots.max(self.memory.used() as f64 / self.memory.capacity() as f64)
    }

    /// `limit` is the operator's, if there is one. Without it, a namespace may grow into seven eighths of the memory.
    pub fn share_of(&self, namespace: &Name, limit: Option<u64>) -> Arc<Share> {
        let mut shares = self.shares.lock();
        shares.get(namespace).and_then(Weak::upgrade).unwrap_or_else(|| {
            let (bytes, shortage) = match limit {
                Some(bytes) => (bytes, Shortage::Namespace),
                None => (self.capacity.memory_bytes / 8 * 7, Shortage::Instances),
            };
            let reclaim = reclaim(&self.pools, Some(namespace.clone()));
            let memory = MemoryBudget::new(bytes, shortage, reclaim, Some(self.memory.clone()));
            let share = Share::new(memory);
            shares.retain(|_, other| other.strong_count() > 0);
            shares.insert(namespace.clone(), Arc::downgrade(&share));
            share
        })
    }

    /// The last quarter of the memory is for running instances to grow into, and for namespaces that have little.
    /// Call this while holding the new instance's slot.
    fn may_start(&self, share: &Share) -> bool {
        let Capacity { instances, memory_bytes } = self.capacity;
        let (few, little) = (instances / SMALL_SHARE_DIVISOR, memory_bytes / u64::from(SMALL_SHARE_DIVISOR));
        let has_slot = self.slots.available_permits() >= few as usize || share.instance_count() < few;
        let spare_bytes = if share.memory.used() < little { little / 2 } else { memory_bytes / 4 };
        has_slot && self.memory.used() < memory_bytes - spare_bytes
    }

    /// Finds room for one more instance: from what is free, then by evicting idle instances, then by waiting.
    pub async fn reserve(&self, share: &Arc<Share>, governor: &Governor) -> Result<Slot, GuestError> {
        let deadline = Instant::now() + QUEUE_TIMEOUT;
        loop {
            let shortage = match self.slots.clone().try_acquire_owned() {
                _ if governor.is_overloaded() && governor.sample() => Shortage::Process,
                Ok(permit) if self.may_start(share) => return Ok(share.occupy(permit)),
                _ => Shortage::Instances,
            };
            if Instant::now() > deadline {
                return Err(GuestError::NoRoom(shortage));
            }
            if !self.pools.evict_longest_idle(None) {
                sleep(POLL_INTERVAL).await;
            }
        }
    }
}

fn reclaim(pools: &Pools, namespace: Option<Name>) -> Reclaim {
    let pools = pools.clone();
    Box::new(move || pools.evict_longest_idle(namespace.as_ref()))
}
