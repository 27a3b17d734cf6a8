//! The hashes of the keys that routes accept. They are read at first use, and again after their secret changes.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
    time::Duration,
};

use arc_swap::ArcSwapOption;
use http::HeaderValue;
use scission_api::{RouteKeys, Throttle};
use scission_model::{Digest, Error, Fault, FaultKind, Key};
use scission_store::WeakMap;
use tokio::{
    sync::Mutex,
    time::{Instant, timeout},
};

const READ_TIMEOUT: Duration = Duration::from_secs(5);
/// After a read fails, requests are refused at once for this long, rather than each waiting for a read of its own.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(500);

pub(crate) struct Keyrings {
    source: Arc<dyn RouteKeys>,
    by_secret: WeakMap<Key, Keyring>,
}

impl Keyrings {
    pub fn new(source: Arc<dyn RouteKeys>) -> Self {
        Self { source, by_secret: WeakMap::default() }
    }

    pub(super) fn of(&self, secret: Key) -> Arc<Keyring> {
        self.by_secret.get_or_create(secret.clone(), || {
            let (changes, held, reading, warnings) = Default::default();
            Keyring { secret, source: self.source.clone(), changes, held, reading, warnings }
        })
    }

    /// Once this returns, no request is admitted by what the secret held before.
    pub fn forget(&self, secret: &Key) {
        if let Some(keyring) = self.by_secret.get(secret) {
            keyring.changes.fetch_add(1, SeqCst);
        }
    }
}

pub(super) struct Keyring {
    secret: Key,
    source: Arc<dyn RouteKeys>,
    changes: AtomicU64,
    held: ArcSwapOption<Hashes>,
    /// Allows one read at a time, and holds the time of the last one that failed.
    reading: Mutex<Option<Instant>>,
    warnings: Throttle,
}

struct Hashes {
    /// How many changes there had been when the read began.
    changes: u64,
    names: HashMap<Digest, HeaderValue>,
}

impl Keyring {
    /// Returns the name of the key, if it is one. Looking up a hash gives a timing attack nothing to learn.
    pub async fn name_of(&self, key: &[u8]) -> Result<Option<HeaderValue>, Fault> {
        let (hash, changes) = (Digest::of(key), self.changes.load(SeqCst));
        loop {
            if let Some(held) = self.held.load().as_ref().filter(|held| held.changes >= changes) {
                return Ok(held.names.get(&hash).cloned());
            }
            Box::pin(self.read(changes)).await?;
        }
    }

    async fn read(&self, wanted: u64) -> Result<(), Fault> {
        let unavailable = || Fault::new(FaultKind::AuthUnavailable, "the route's keys cannot be read now; retry later");
        let mut failed_at = self.reading.lock().await;
        if self.held.load().as_ref().is_some_and(|held| held.changes >= wanted) {
            return Ok(());
        }
        if failed_at.is_some_and(|time| time.elapsed() < PAUSE_AFTER_FAILURE) {
            return Err(unavailable());
        }
        let changes = self.changes.load(SeqCst);
        let read = timeout(READ_TIMEOUT, self.source.hashes(&self.secret)).await;
        let hashes = read.unwrap_or_else(|_| Err(Error::unavailable("no answer came in time"))).map_err(|error| {
            *failed_at = Some(Instant::now());
            if self.warnings.allows() {
                tracing::warn!(secret = %self.secret, cause = ?format!("{error:#}"), "cannot read a route's keys");
            }
            unavailable()
        })?;
        let names = hashes.0.into_iter().filter_map(|(hash, name)| Some((hash, name.try_into().ok()?))).collect();
        self.held.store(Some(Arc::new(Hashes { changes, names })));
        Ok(())
    }
}
