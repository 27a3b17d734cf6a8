//! What an instance's image costs. An image is the memory that an instance starts with, mapped copy-on-write from a
//! snapshot or a loader's base state. Its pages are shared until they are written, so only the written ones are charged.

use std::{
    collections::VecDeque,
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;
use scission_model::MIB;

use super::budget::MemoryBudget;
use crate::{error::GuestError, system::PageMap};

/// Until an image has been measured, it is charged its size divided by this. Python writes about that much of its own.
const ESTIMATE_DIVISOR: u64 = 4;
/// Measuring this much takes a few milliseconds.
const BYTES_PER_ROUND: u64 = 2048 * MIB;

pub(crate) struct ImageCharge {
    budget: Arc<MemoryBudget>,
    bytes: u64,
    charged: AtomicU64,
}

impl ImageCharge {
    pub fn estimate(budget: &Arc<MemoryBudget>, bytes: u64) -> Result<Arc<Self>, GuestError> {
        let charged = bytes / ESTIMATE_DIVISOR;
        budget.take(charged)?;
        Ok(Arc::new(Self { budget: budget.clone(), bytes, charged: charged.into() }))
    }

    /// The memory is in use already, so this may take the budget past its capacity.
    fn correct(&self, written: u64) {
        self.budget.overdraw(written);
        self.budget.give_back(self.charged.swap(written, Relaxed));
    }
}

impl Drop for ImageCharge {
    fn drop(&mut self) {
        self.budget.give_back(*self.charged.get_mut());
    }
}

/// The images of all instances.
pub struct Images {
    page_map: PageMap,
    /// Each with its address. The next to be measured is first.
    queue: Mutex<VecDeque<(usize, Weak<ImageCharge>)>>,
}

impl Images {
    /// Returns `None` if this system does not tell which pages have been written. Images are then charged in full.
    pub(crate) fn open() -> Option<Self> {
        Some(Self { page_map: PageMap::open()?, queue: Mutex::default() })
    }

    pub(crate) fn add(&self, address: usize, image: &Arc<ImageCharge>) {
        self.queue.lock().push_back((address, Arc::downgrade(image)));
    }

    /// Corrects the charges of the images that were measured longest ago. This blocks.
    pub fn measure(&self) {
        let (count, mut measured) = (self.queue.lock().len(), 0);
        for _ in 0..count {
            let Some((address, image)) = self.queue.lock().pop_front() else { return };
            let Some(image) = image.upgrade() else { continue };
            image.correct(self.page_map.private_bytes(address, image.bytes).unwrap_or(image.bytes));
            self.add(address, &image);
            measured += image.bytes;
            if measured > BYTES_PER_ROUND {
                return;
            }
        }
    }
}
