//! How much of the time an instance is doing something other than waiting for events.

use std::time::Duration;

use tokio::time::Instant;

/// Time counts for half as much after this long. So an instance that was idle is computing after this much work.
const HALF_LIFE: Duration = Duration::from_millis(100);

pub struct Load {
    is_busy: bool,
    /// The recent fraction of busy time, as it was at `since`.
    fraction: f64,
    since: Instant,
    unreported: Duration,
}

impl Load {
    pub fn idle(now: Instant) -> Self {
        Self { is_busy: false, fraction: 0.0, since: now, unreported: Duration::ZERO }
    }

    pub fn is_busy(&self) -> bool {
        self.is_busy
    }

    /// Whether the instance has lately been busy for most of the time.
    pub fn is_high(&self, now: Instant) -> bool {
        self.fraction_at(now) > 0.5
    }

    fn fraction_at(&self, now: Instant) -> f64 {
        let kept = (-(now - self.since).div_duration_f64(HALF_LIFE)).exp2();
        self.fraction * kept + if self.is_busy { 1.0 - kept } else { 0.0 }
    }

    pub fn set_busy(&mut self, is_busy: bool, now: Instant) {
        if self.is_busy {
            self.unreported += now - self.since;
        }
        (self.fraction, self.since, self.is_busy) = (self.fraction_at(now), now, is_busy);
    }

    /// Returns the busy time since the last call.
    pub fn take_busy_time(&mut self, now: Instant) -> Duration {
        self.set_busy(self.is_busy, now);
        std::mem::take(&mut self.unreported)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_high_after(rounds: u32, busy_millis: u64, idle_millis: u64) -> bool {
        let mut now = Instant::now();
        let mut load = Load::idle(now);
        for _ in 0..rounds {
            for (is_busy, millis) in [(false, idle_millis), (true, busy_millis)] {
                load.set_busy(is_busy, now);
                now += Duration::from_millis(millis);
            }
        }
        load.is_high(now)
    }

    #[test]
    fn long_or_constant_work_is_high_and_brief_or_occasional_work_is_not() {
        assert!(is_high_after(1, 110, 0) && is_high_after(500, 3, 1));
        assert!(!is_high_after(1, 90, 0) && !is_high_after(500, 1, 3));
    }
}
