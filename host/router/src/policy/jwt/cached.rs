//! What is known of an issuer's keys after a fetch, and how long that may be trusted.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use super::{fetch::Fetched, key::Key};

/// `Cache-Control` chooses between these. The longest is how long a withdrawn key can keep working.
const MIN_LIFETIME: Duration = Duration::from_secs(30);
const MAX_LIFETIME: Duration = Duration::from_secs(5 * 60);
/// A busy route refreshes its keys this long before they expire, so that no caller waits.
const REFRESH_AHEAD: Duration = Duration::from_secs(10);
/// How long expired keys serve while the issuer is down.
const MAX_STALENESS: Duration = Duration::from_secs(60 * 60);
/// For this long after a failure, the issuer is taken to be down, and callers do not wait for the next attempt.
const OUTAGE: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct Cached {
    /// The latest keys that were fetched, and when they expire.
    keys: Option<(Arc<[Key]>, Instant)>,
    attempt: Option<Attempt>,
}

struct Attempt {
    began: Instant,
    ended: Instant,
    failure: Option<String>,
}

impl Cached {
    /// Returns what is known once a fetch has ended.
    pub fn after(&self, began: Instant, ended: Instant, outcome: Result<Fetched, String>) -> Self {
        let (keys, failure) = match outcome {
            Ok(Fetched { keys, max_age }) => {
                let lifetime = max_age.unwrap_or(MAX_LIFETIME).clamp(MIN_LIFETIME, MAX_LIFETIME);
                (Some((keys.into(), ended + lifetime)), None)
            }
            Err(cause) => (self.keys.clone(), Some(cause)),
        };
        Self { keys, attempt: Some(Attempt { began, ended, failure }) }
    }

    pub fn usable_keys(&self, now: Instant) -> Option<&[Key]> {
        let (keys, expiry) = self.keys.as_ref()?;
        let is_down = self.attempt.as_ref().is_some_and(|last| last.failure.is_some() && now < last.ended + OUTAGE);
        (now < *expiry || (is_down && now < *expiry + MAX_STALENESS)).then_some(keys)
    }

    pub fn needs_refresh(&self, now: Instant) -> bool {
        self.keys.as_ref().is_none_or(|(_, expiry)| now + REFRESH_AHEAD >= *expiry)
    }

    /// Whether another fetch is pointless for a caller who came at this time. One that succeeded, but began before the
    /// caller came, may have missed the caller's key.
    pub fn is_final_for(&self, arrival: Instant) -> bool {
        self.attempt
            .as_ref()
            .is_some_and(|last| arrival <= if last.failure.is_some() { last.ended } else { last.began })
    }

    pub fn failure(&self) -> Option<&str> {
        self.attempt.as_ref()?.failure.as_deref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clock() -> impl Fn(u64) -> Instant {
        let start = Instant::now();
        move |seconds| start + Duration::from_secs(seconds)
    }

    fn fetched(max_age: Option<u64>) -> Result<Fetched, String> {
        Ok(Fetched { keys: Vec::new(), max_age: max_age.map(Duration::from_secs) })
    }

    #[test]
    fn the_issuer_chooses_a_lifetime_within_bounds() {
        let at = clock();
        for (max_age, lifetime) in [(None, 300), (Some(0), 30), (Some(90), 90), (Some(u64::MAX), 300)] {
            let cached = Cached::default().after(at(0), at(0), fetched(max_age));
            assert!(cached.usable_keys(at(lifetime - 1)).is_some() && cached.usable_keys(at(lifetime)).is_none());
            assert!(cached.needs_refresh(at(lifetime - 10)) && !cached.needs_refresh(at(lifetime - 11)));
        }
    }

    #[test]
    fn expired_keys_serve_for_an_hour_while_fetches_fail() {
        let at = clock();
        let good = Cached::default().after(at(0), at(0), fetched(None));
        let serves =
            |failed, now| good.after(at(failed), at(failed), Err("down".into())).usable_keys(at(now)).is_some();
        assert!(serves(400, 401) && serves(3890, 3899));
        assert!(!serves(3890, 3900));
        // The issuer may be back, and may have withdrawn a key.
        assert!(!serves(400, 460));
    }

    #[test]
    fn a_caller_who_joins_a_fetch_gets_another_only_if_it_succeeds() {
        let at = clock();
        let [good, bad] = [fetched(None), Err("down".into())].map(|end| Cached::default().after(at(1), at(3), end));
        assert_eq!([0, 2, 4].map(|arrival| good.is_final_for(at(arrival))), [true, false, false]);
        assert_eq!([0, 2, 4].map(|arrival| bad.is_final_for(at(arrival))), [true, true, false]);
    }
}
