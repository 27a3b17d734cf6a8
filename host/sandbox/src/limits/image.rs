//! What an instance's image costs. An image is the memory that an instance starts with, mapped copy-on-write from a
//! snapshot or a loader's base state. Its pages are shared until they are written, so only the written ones are charged.

use std::{
    collections::VecDeque,
    pin::pin,
    sync::{
        Arc, OnceLock, Weak,
        atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
    },
    task::Poll,
};

use futures::task::AtomicWaker;
use parking_lot::Mutex;
use scission_model::MIB;

use super::budget::MemoryBudget;
use crate::{error::GuestError, system::PageMap};

/// Until an image has been measured, it is charged its size divided by this. Python writes about that much of its own.
const ESTIMATE_DIVISOR: u64 = 4;
/// Measuring this much takes some tens of milliseconds.
const BYTES_PER_ROUND: u64 = 8192 * MIB;

pub(crate) struct ImageCharge {
    budget: Arc<MemoryBudget>,
    bytes: u64,
    charged: AtomicU64,
    /// Whether the instance has had a request. Until then it may be loading, and is measured in every round.
    has_served: AtomicBool,
    has_run_since_measured: AtomicBool,
    /// Set if the budget has no room for what the instance has written.
    refusal: OnceLock<GuestError>,
    request: AtomicWaker,
}

impl ImageCharge {
    pub fn estimate(budget: &Arc<MemoryBudget>, bytes: u64) -> Result<Arc<Self>, GuestError> {
        let charged = bytes / ESTIMATE_DIVISOR;
        budget.take(charged)?;
        Ok(Arc::new(Self {
            budget: budget.clone(),
            bytes,
            charged: charged.into(),
            has_served: false.into(),
            has_run_since_measured: true.into(),
            refusal: OnceLock::new(),
            request: AtomicWaker::new(),
        }))
    }

    /// Runs a request, and ends it if the instance turns out to have written more than the budget has room for.
    pub async fn watch(&self, request: impl Future<Output = Result<(), GuestError>>) -> Result<(), GuestError> {
        self.has_served.store(true, SeqCst);
        let mut request = pin!(request);
        std::future::poll_fn(|context| {
            let polled = request.as_mut().poll(context);
            self.has_run_since_measured.store(true, SeqCst);
            if polled.is_pending() {
                self.request.register(context.waker());
            }
            self.refusal.get().map_or(polled, |refusal| Poll::Ready(Err(refusal.clone())))
        })
        .await
    }

    /// Growth evicts idle instances if it must, and this one may be among them.
    fn correct(&self, written: u64) {
        let charged = self.charged.load(SeqCst);
        if written <= charged {
            self.budget.give_back(charged - written);
        } else if let Err(refusal) = self.budget.take(written - charged) {
            let _ = self.refusal.set(refusal);
            return self.request.wake();
        }
        self.charged.store(written, SeqCst);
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

    /// Corrects the charges of instances that have run, starting with those that were measured longest ago. This blocks.
    pub fn measure(&self) {
        let (count, mut measured) = (self.queue.lock().len(), 0);
        for _ in 0..count {
            let Some((address, image)) = self.queue.lock().pop_front() else { return };
            let Some(image) = image.upgrade() else { continue };
            self.add(address, &image);
            if image.has_run_since_measured.swap(!image.has_served.load(SeqCst), SeqCst) {
                image.correct(self.page_map.private_bytes(address, image.bytes).unwrap_or(image.bytes));
                measured += image.bytes;
            }
            if measured > BYTES_PER_ROUND {
                return;
            }
        }
    }
}
