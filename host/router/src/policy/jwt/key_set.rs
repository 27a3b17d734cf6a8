//! Keeps an issuer's keys current. There is one fetch at a time, and no caller can make them frequent.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use arc_swap::ArcSwap;
use scission_api::Throttle;
use tokio::{
    sync::{Mutex, OwnedMutexGuard},
    task::JoinHandle,
};

use super::{
    cached::Cached,
    fetch::{Failure, Source},
    key::Key,
    rejection::Rejection,
    token::Token,
};

/// A few fetches may come at once, so that a stray token does not delay a rotation. After those, there is one each interval.
const FETCH_BURST: u32 = 5;
const FETCH_INTERVAL: Duration = Duration::from_secs(5);
/// This bounds the work for a token that does not name its key.
const MAX_KEYS_TRIED: usize = 8;

const NO_USABLE_KEY: &str = "the key set has no public key for signatures: RSA of 2,048 bits or more, ECDSA or Ed25519";

pub(super) struct KeySet {
    source: Source,
    cached: ArcSwap<Cached>,
    /// A fetch holds this lock until it ends.
    budget: Arc<Mutex<FetchBudget>>,
    warnings: Throttle,
}

impl KeySet {
    pub fn new(source: Source) -> Self {
        let budget = Arc::new(Mutex::new(FetchBudget { full_at: Instant::now() }));
        Self { source, cached: ArcSwap::default(), budget, warnings: Throttle::default() }
    }

    /// Fetches the keys if none that is known verifies the token.
    pub async fn check_signature(self: &Arc<Self>, token: &Token<'_>) -> Result<(), Rejection> {
        let (arrival, mut cached) = (Instant::now(), self.cached.load_full());
        loop {
            let mismatch = match cached.usable_keys(arrival).map(|keys| find_signer(keys, token)) {
                Some(Ok(())) => {
                    self.refresh_if_due(&cached, arrival);
                    return Ok(());
                }
                Some(Err(mismatch)) => mismatch,
                None => Mismatch::NoKeys,
            };
            let newer = if cached.is_final_for(arrival) { None } else { self.newer_than(&cached).await };
            cached = newer.ok_or_else(|| mismatch.rejection(cached.failure()))?;
        }
    }

    /// Returns nothing if that would need a fetch, and there have been too many.
    async fn newer_than(self: &Arc<Self>, seen: &Arc<Cached>) -> Option<Arc<Cached>> {
        let budget = self.budget.clone().lock_owned().await;
        if Arc::ptr_eq(seen, &self.cached.load()) {
            self.start_fetch(budget)?.await.ok()?;
        }
        Some(self.cached.load_full())
    }

    fn refresh_if_due(self: &Arc<Self>, seen: &Arc<Cached>, now: Instant) {
        if seen.needs_refresh(now)
            && let Ok(budget) = self.budget.clone().try_lock_owned()
            && Arc::ptr_eq(seen, &self.cached.load())
        {
            self.start_fetch(budget);
        }
    }

    /// The fetch is a task of its own, so it goes on if its caller leaves.
    fn start_fetch(self: &Arc<Self>, mut budget: OwnedMutexGuard<FetchBudget>) -> Option<JoinHandle<()>> {
        let (set, began) = (self.clone(), Instant::now());
        budget.take(began).then(|| {
            tokio::spawn(async move {
                let outcome = set.source.fetch().await;
                match &outcome {
                    Ok(fetched) if fetched.keys.is_empty() => set.warn(&Failure::new(NO_USABLE_KEY, String::new())),
                    Ok(_) => {}
                    Err(failure) => set.warn(failure),
                }
                let next = set.cached.load().after(began, Instant::now(), outcome.map_err(|failure| failure.cause));
                set.cached.store(next.into());
                drop(budget);
            })
        })
    }

    fn warn(&self, Failure { cause, detail, .. }: &Failure) {
        if self.warnings.allows() {
            let Source { namespace, issuer, .. } = &self.source;
            tracing::warn!(%namespace, issuer, detail, "cannot get a token issuer's keys: {cause}");
        }
    }
}

enum Mismatch {
    NoKeys,
    UnknownKey,
    /// The token is wrong, whatever the issuer would now say.
    Invalid(&'static str),
}

impl Mismatch {
    /// `failure` is why the latest fetch failed, if it did.
    fn rejection(self, failure: Option<&str>) -> Rejection {
        let unavailable = |cause| Rejection::Unavailable(format!("cannot get the token issuer's keys: {cause}"));
        match (self, failure) {
            (Self::Invalid(cause), _) => Rejection::Invalid(cause),
            (_, Some(cause)) => unavailable(cause),
            (Self::NoKeys, None) => unavailable(NO_USABLE_KEY),
            (Self::UnknownKey, None) => Rejection::Invalid("none of the issuer's keys signed the token"),
        }
    }
}

fn find_signer(keys: &[Key], token: &Token<'_>) -> Result<(), Mismatch> {
    let (algorithm, id) = (token.algorithm, token.key_id.as_deref());
    let candidates = || keys.iter().filter(|key| key.fits(algorithm, id));
    if candidates().nth(MAX_KEYS_TRIED).is_some() {
        return Err(Mismatch::Invalid(
            "too many of the issuer's keys could have signed the token; it needs a unique kid",
        ));
    }
    if candidates().any(|key| key.verifies(algorithm, token.message.as_bytes(), token.signature)) {
        return Ok(());
    }
    Err(match keys.iter().any(|key| key.has_id(id)) {
        true if candidates().next().is_some() => Mismatch::Invalid("the token's signature is wrong"),
        true => Mismatch::Invalid("the token's algorithm is not that of its key"),
        false if keys.is_empty() => Mismatch::NoKeys,
        false => Mismatch::UnknownKey,
    })
}

/// A token bucket, kept as the time at which it will be full again.
struct FetchBudget {
    full_at: Instant,
}

impl FetchBudget {
    fn take(&mut self, now: Instant) -> bool {
        let full_at = self.full_at.max(now) + FETCH_INTERVAL;
        let is_allowed = full_at <= now + FETCH_INTERVAL * FETCH_BURST;
        if is_allowed {
            self.full_at = full_at;
        }
        is_allowed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn five_fetches_may_come_at_once_and_then_one_in_five_seconds() {
        let start = Instant::now();
        let mut budget = FetchBudget { full_at: start };
        let allowed = |seconds| (0..100).filter(|_| budget.take(start + Duration::from_secs(seconds))).count();
        assert_eq!([0, 4, 5, 15, 1000].map(allowed), [5, 0, 1, 2, 5]);
    }
}
