//! Idle instances. An instance is either in its revision's pool or owned by one request, so eviction never touches a
//! request in flight.

use std::{
    cmp::Reverse,
    collections::HashMap,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;
use scission_model::{Key, Name};
use tokio::time::Instant;

/// One search for the longest idle finds this many, so that a full worker does not search again for each start.
const CANDIDATES: usize = 64;

pub trait Reusable {
    /// Whether the instance's code or configuration has been replaced since it started.
    fn is_outdated(&self) -> bool;
}

pub trait Evictable {
    fn longest_idle_since(&self) -> Option<Instant>;

    /// Drops the instances that have been idle since then or longer.
    fn evict(&self, since: Instant);
}

/// One revision's idle instances.
pub struct InstancePool<I> {
    /// Each with the time at which it became idle, oldest first.
    idle: Mutex<Vec<(Instant, I)>>,
}

impl<I: Reusable> InstancePool<I> {
    pub fn new() -> Self {
        Self { idle: Mutex::default() }
    }

    /// Takes the most recently used instance, so that the others can expire.
    pub fn take(&self) -> Option<I> {
        self.idle.lock().pop().map(|(_, instance)| instance)
    }

    pub fn put(&self, instance: I) {
        // Checked under the lock, so that an instance that is outdated a moment later is seen by `clear`.
        let mut idle = self.idle.lock();
        if !instance.is_outdated() {
            idle.push((Instant::now(), instance));
        }
    }

    pub fn clear(&self) {
        self.evict(Instant::now());
    }
}

impl<I> Evictable for InstancePool<I> {
    fn evict(&self, since: Instant) {
        let mut idle = self.idle.lock();
        let count = idle.partition_point(|(idle_since, _)| *idle_since <= since);
        let evicted: Vec<_> = idle.drain(..count).collect();
        // Dropping an instance is slow, so it happens outside the lock.
        drop(idle);
        drop(evicted);
    }

    fn longest_idle_since(&self) -> Option<Instant> {
        self.idle.lock().first().map(|(since, _)| *since)
    }
}

type Candidate<P> = (Instant, Weak<P>);

/// The pools of the revisions that are in memory or being retired. Sweeping and eviction cost nothing for the rest.
pub struct ActivePools<P> {
    pools: Mutex<HashMap<Key, Weak<P>>>,
    /// The longest idle is last.
    candidates: Mutex<Vec<Candidate<P>>>,
}

impl<P: Evictable> ActivePools<P> {
    pub fn new() -> Arc<Self> {
        Arc::new(Self { pools: Mutex::default(), candidates: Mutex::default() })
    }

    pub fn add(&self, revision: Key, pool: &Arc<P>) {
        self.pools.lock().insert(revision, Arc::downgrade(pool));
    }

    pub fn revisions(&self) -> Vec<Key> {
        self.pools.lock().keys().cloned().collect()
    }

    /// Removes the pool if `is_inactive` holds. That is checked under the lock, so a concurrent `add` is not lost.
    pub fn remove_if(&self, revision: &Key, pool: &Arc<P>, is_inactive: impl FnOnce() -> bool) {
        let mut pools = self.pools.lock();
        if pools.get(revision).is_some_and(|listed| listed.as_ptr() == Arc::as_ptr(pool)) && is_inactive() {
            pools.remove(revision);
        }
    }

    /// Returns false if no instance is idle. Otherwise it has most likely evicted one, and is worth calling again.
    pub fn evict_longest_idle(&self, namespace: Option<&Name>) -> bool {
        let longest = match namespace {
            Some(_) => self.longest_idle(namespace).pop(),
            None => {
                let mut candidates = self.candidates.lock();
                if candidates.is_empty() {
                    *candidates = self.longest_idle(None);
                }
                candidates.pop()
            }
        };
        let Some((since, pool)) = longest else { return false };
        pool.upgrade().inspect(|pool| pool.evict(since));
        true
    }

    fn longest_idle(&self, namespace: Option<&Name>) -> Vec<Candidate<P>> {
        let pools: Vec<_> = (self.pools.lock().iter())
            .filter(|(revision, _)| namespace.is_none_or(|only| revision.namespace == *only))
            .map(|(_, pool)| pool.clone())
            .collect();
        let mut idle: Vec<_> =
            pools.into_iter().filter_map(|pool| Some((pool.upgrade()?.longest_idle_since()?, pool))).collect();
        idle.sort_unstable_by_key(|(since, _)| Reverse(*since));
        idle.split_off(idle.len().saturating_sub(CANDIDATES))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Reusable for &str {
        fn is_outdated(&self) -> bool {
            *self == "outdated"
        }
    }

    type Pool = Arc<InstancePool<&'static str>>;

    /// Returns a time between this instance's and that of any later one.
    fn put(pool: &Pool, instance: &'static str) -> Instant {
        pool.put(instance);
        let after = Instant::now();
        while Instant::now() == after {}
        after
    }

    fn drain(pool: &Pool) -> Vec<&'static str> {
        std::iter::from_fn(|| pool.take()).collect()
    }

    fn add(active: &ActivePools<InstancePool<&'static str>>, namespace: &str, name: &str) -> Pool {
        let pool = Arc::new(InstancePool::new());
        active.add(Key { namespace: namespace.parse().unwrap(), name: name.parse().unwrap() }, &pool);
        pool
    }

    #[test]
    fn the_most_recently_used_is_reused_first_and_an_outdated_one_never() {
        let pool = Arc::new(InstancePool::new());
        for instance in ["first", "outdated", "second"] {
            pool.put(instance);
        }
        assert_eq!(drain(&pool), ["second", "first"]);
    }

    #[test]
    fn eviction_spares_instances_that_became_idle_later() {
        let pool = Arc::new(InstancePool::new());
        let [_, since, _] = ["old", "expired", "fresh"].map(|instance| put(&pool, instance));
        pool.evict(since);
        assert_eq!(drain(&pool), ["fresh"]);
    }

    #[test]
    fn room_is_made_from_the_longest_idle_of_any_revision() {
        let active = ActivePools::new();
        let (one, other) = (add(&active, "a", "one"), add(&active, "b", "other"));
        put(&other, "oldest");
        put(&one, "newer");
        put(&other, "newest");
        assert!(active.evict_longest_idle(None));
        assert_eq!((drain(&one), drain(&other)), (vec!["newer"], vec!["newest"]));
    }

    #[test]
    fn a_namespace_makes_room_only_from_its_own_instances() {
        let active = ActivePools::new();
        let (own, neighbours) = (add(&active, "a", "f"), add(&active, "b", "f"));
        put(&neighbours, "older");
        put(&own, "newer");
        let namespace = "a".parse().unwrap();
        assert!(active.evict_longest_idle(Some(&namespace)));
        assert!(!active.evict_longest_idle(Some(&namespace)));
        assert_eq!((drain(&own), drain(&neighbours)), (vec![], vec!["older"]));
    }

    #[test]
    fn an_instance_that_was_used_after_being_chosen_is_not_evicted() {
        let active = ActivePools::new();
        let (one, other) = (add(&active, "a", "one"), add(&active, "a", "other"));
        put(&one, "evicted");
        put(&other, "reused");
        assert!(active.evict_longest_idle(None));
        put(&other, other.take().unwrap());
        active.evict_longest_idle(None);
        assert_eq!(drain(&other), ["reused"]);
    }
}
