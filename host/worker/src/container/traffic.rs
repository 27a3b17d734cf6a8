//! Counts a container's requests in flight, which its scale and its orderly end both depend on.

use std::sync::Arc;

use scission_model::wire::Traffic;
use tokio::{
    sync::{OwnedSemaphorePermit, watch},
    time::Instant,
};

/// The traffic as it was at a moment.
#[derive(Clone)]
pub(super) struct Meter(watch::Sender<(Traffic, Instant)>);

pub(super) struct InFlight {
    meter: Meter,
    _turn: OwnedSemaphorePermit,
}

impl Meter {
    pub fn new() -> Self {
        Self(watch::Sender::new((Traffic::default(), Instant::now())))
    }

    fn change(&self, by: i32) {
        self.0.send_modify(|(traffic, since)| {
            let now = Instant::now();
            traffic.request_seconds += f64::from(traffic.in_flight) * (now - *since).as_secs_f64();
            (traffic.in_flight, *since) = (traffic.in_flight.saturating_add_signed(by), now);
        });
    }

    pub fn begin(&self, turn: OwnedSemaphorePermit) -> Arc<InFlight> {
        self.change(1);
        Arc::new(InFlight { meter: self.clone(), _turn: turn })
    }

    pub fn read(&self) -> Traffic {
        self.change(0);
        self.0.borrow().0
    }

    pub async fn until_idle(&self) {
        let _ = self.0.subscribe().wait_for(|(traffic, _)| traffic.in_flight == 0).await;
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        self.meter.change(-1);
    }
}
