//! The instance slots and the memory that all functions on a worker share. Idle instances give way to new ones.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
    time::Duration,
};

use parking_lot::Mutex;
use scission_model::Name;
use scission_sandbox::{Governor, GuestError, MemoryBudget, Reclaim, Shortage};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Instant, sleep},
};

use super::{concurrency::QUEUE_TIMEOUT, instance::FunctionInstance, pool::ActivePools};

const POLL_INTERVAL: Duration = Duration::from_millis(5);

type Pools = Arc<ActivePools<Box<FunctionInstance>>>;

#[derive(Debug, Clone, Copy)]
pub struct Capacity {
    pub instances: u32,
    pub memory_bytes: u64,
}

pub struct Room {
    pub capacity: Capacity,
    pub pools: Pools,
    pub memory: Arc<MemoryBudget>,
    /// Each namespace's share of the memory, where namespaces are limited.
    shares: Mutex<HashMap<Name, Weak<MemoryBudget>>>,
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

    pub fn memory_for(&self, namespace: &Name, limit: Option<u64>) -> Arc<MemoryBudget> {
        let Some(bytes) = limit else { return self.memory.clone() };
        let mut shares = self.shares.lock();
        shares.get(namespace).and_then(Weak::upgrade).unwrap_or_else(|| {
            let reclaim = reclaim(&self.pools, Some(namespace.clone()));
            let share = MemoryBudget::new(bytes, Shortage::Namespace, reclaim, Some(self.memory.clone()));
            shares.retain(|_, other| other.strong_count() > 0);
            shares.insert(namespace.clone(), Arc::downgrade(&share));
            share
        })
    }

    /// Finds room for one more instance: from what is free, then by evicting idle instances, then by waiting.
    pub async fn reserve(&self, governor: &Governor) -> Result<OwnedSemaphorePermit, GuestError> {
        let deadline = Instant::now() + QUEUE_TIMEOUT;
        loop {
            let shortage = match self.slots.clone().try_acquire_owned() {
                _ if governor.is_overloaded() && governor.sample() => Shortage::Process,
                Ok(slot) if self.memory.has_room_to_start() => return Ok(slot),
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
