//! The few of a worker's revisions that need looking after: those in memory, and those on their way out.
//! Sweeping and eviction cost nothing for the rest.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;
use scission_model::{Key, Name};
use tokio::time::Instant;

use crate::HostedFunction;

/// One search for the longest idle finds this many, so that a full worker does not search for each start.
const CANDIDATES: usize = 64;

type Candidate = (Instant, Weak<HostedFunction>);

#[derive(Default)]
pub(crate) struct Loaded {
    functions: Mutex<HashMap<Key, Weak<HostedFunction>>>,
    /// The longest idle is last.
    candidates: Mutex<Vec<Candidate>>,
}

impl Loaded {
    pub fn add(&self, function: &Arc<HostedFunction>) {
        self.functions.lock().insert(function.revision.key(), Arc::downgrade(function));
    }

    pub fn all(&self) -> Vec<Arc<HostedFunction>> {
        self.functions.lock().values().filter_map(Weak::upgrade).collect()
    }

    pub fn forget_unloaded(&self) {
        let is_wanted = |function: Arc<HostedFunction>| function.is_retired() || !function.is_unloaded();
        self.functions.lock().retain(|_, function| function.upgrade().is_some_and(is_wanted));
    }

    fn longest_idle(&self, namespace: Option<&Name>) -> Vec<Candidate> {
        let among = self
            .all()
            .into_iter()
            .filter(|function| namespace.is_none_or(|only| function.revision.namespace() == only));
        let mut idle: Vec<_> =
            among.filter_map(|function| Some((function.idle_since()?, Arc::downgrade(&function)))).collect();
        idle.sort_unstable_by_key(|(since, _)| std::cmp::Reverse(*since));
        idle.split_off(idle.len().saturating_sub(CANDIDATES))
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
        let Some((since, function)) = longest else { return false };
        function.upgrade().inspect(|function| function.evict_idle(since));
        true
    }
}
