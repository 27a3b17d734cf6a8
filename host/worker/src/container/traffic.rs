//! Counts a container's requests in flight, which its scaling and its graceful shutdown both depend on.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering::SeqCst},
};

use scission_model::{MAX_CALL_DEPTH, wire::Traffic};
use tokio::{
    sync::{OwnedSemaphorePermit, watch},
    time::Instant,
};

#[derive(Clone)]
pub(super) struct Meter {
    /// The totals, and the time at which they were last brought up to date.
    traffic: watch::Sender<(Traffic, Instant)>,
    /// How many requests are in flight at each depth of calls.
    depths: Arc<[AtomicU32; MAX_CALL_DEPTH as usize + 1]>,
}

pub(super) struct InFlight {
    meter: Meter,
    depth: usize,
    _permit: OwnedSemaphorePermit,
}

impl Meter {
    pub fn new() -> Self {
        Self { traffic: watch::Sender::new((Traffic::default(), Instant::now())), depths: Arc::default() }
    }

    fn change(&self, by: i32) {
        self.traffic.send_modify(|(traffic, since)| {
            let now = Instant::now();
            traffic.request_seconds += f64::from(traffic.in_flight) * (now - *since).as_secs_f64();
            (traffic.in_flight, *since) = (traffic.in_flight.saturating_add_signed(by), now);
        });
    }

    pub fn begin(&self, permit: OwnedSemaphorePermit, depth: u8) -> Arc<InFlight> {
        let depth = usize::from(depth.min(MAX_CALL_DEPTH));
        self.depths[depth].fetch_add(1, SeqCst);
        self.change(1);
        Arc::new(InFlight { meter: self.clone(), depth, _permit: permit })
    }

    pub fn deepest(&self) -> usize {
        self.depths.iter().rposition(|count| count.load(SeqCst) > 0).unwrap_or(0)
    }

    pub fn read(&self) -> Traffic {
        self.change(0);
        self.traffic.borrow().0
    }

    pub async fn until_idle(&self) {
        let _ = self.traffic.subscribe().wait_for(|(traffic, _)| traffic.in_flight == 0).await;
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        self.meter.depths[self.depth].fetch_sub(1, SeqCst);
        self.meter.change(-1);
    }
}
