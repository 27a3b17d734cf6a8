//! Holds a streamed response, or a WebSocket, to its idle timeout and its greatest duration.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use futures::{FutureExt, future::OptionFuture};
use scission_model::{Fault, FaultKind, Streaming};
use tokio::time::{Instant, sleep_until};

/// It starts when it is made. Its clones are the same timer.
#[derive(Clone)]
pub struct StreamTimer {
    limits: Streaming,
    began: Instant,
    /// When something was last sent, in milliseconds since `began`.
    active_at: Arc<AtomicU64>,
}

impl StreamTimer {
    pub fn start(limits: Streaming) -> Self {
        Self { limits, began: Instant::now(), active_at: Arc::default() }
    }

    /// Restarts the idle timeout.
    pub fn note_activity(&self) {
        self.active_at.store(self.began.elapsed().as_millis() as u64, Relaxed);
    }

    /// Returns once nothing has been sent for so long.
    pub async fn quiet_for(&self, silence: Duration) {
        let end = || self.began + Duration::from_millis(self.active_at.load(Relaxed)) + silence;
        while end() > Instant::now() {
            sleep_until(end()).await;
        }
    }

    /// Returns once the stream has passed one of its limits.
    pub async fn expired(&self) -> Fault {
        let (idle_timeout, max_duration) = (self.limits.idle_timeout(), self.limits.max_duration());
        let over = OptionFuture::from(max_duration.map(|limit| sleep_until(self.began + limit).map(move |()| limit)));
        let (what, limit, flag) = tokio::select! {
            () = self.quiet_for(idle_timeout) => ("idle timeout", idle_timeout, "--streamingidletimeout"),
            Some(limit) = over => ("greatest duration", limit, "--streamingmaxduration"),
        };
        let cause = format_args!("the stream passed its {what} of {} s; raise it with {flag}", limit.as_secs());
        Fault::new(FaultKind::Timeout, cause)
    }
}
