//! Limits the number and total size of a namespace's resources. Each write holds the namespace's lock from the check
//! until the write is counted, so concurrent writes cannot exceed a limit.

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
    sync::Arc,
};

use scission_model::{Error, FunctionSpec, Name, NamespaceLimits, Object, Result, Spec};
use scission_store::{Mirror, Store, Stored};
use tokio::sync::{Mutex, MutexGuard};

/// The quota of each other kind, as a multiple of the quota of functions. A function may need several routes, timers
/// and secrets, and its old packages remain until they are garbage collected.
const OTHERS_PER_FUNCTION: usize = 4;
const LOCKS: usize = 64;

type Sizes = Arc<parking_lot::Mutex<HashMap<Name, u64>>>;

pub struct Quotas {
    limits: NamespaceLimits,
    sizes: Sizes,
    /// Namespaces share a fixed number of locks, chosen by the hash of their names.
    locks: [Mutex<()>; LOCKS],
    hasher: RandomState,
}

fn size_of<S: Spec>(object: &Object<S>) -> u64 {
    serde_json::to_vec(&(&object.metadata.labels, &object.metadata.annotations, &object.spec))
        .map_or(0, |json| json.len() as u64)
}

fn count_sizes<S: Spec>(objects: &Mirror<S>, sizes: &Sizes) {
    let sizes = sizes.clone();
    objects.listen(move |change| {
        let [old, new] = [change.old, change.new].map(|object| object.map_or(0, |object| size_of(object)));
        let mut sizes = sizes.lock();
        let total = sizes.entry(change.key.namespace.clone()).or_default();
        *total = *total + new - old;
    });
}

impl Quotas {
    pub fn new(store: &Store, limits: NamespaceLimits) -> Self {
        let sizes = Sizes::default();
        if limits.stored_bytes.is_some() {
            count_sizes(&store.environments, &sizes);
            count_sizes(&store.packages, &sizes);
            count_sizes(&store.functions, &sizes);
            count_sizes(&store.routes, &sizes);
            count_sizes(&store.timers, &sizes);
            count_sizes(&store.mqtriggers, &sizes);
            count_sizes(&store.canaries, &sizes);
            count_sizes(&store.secrets, &sizes);
            count_sizes(&store.configmaps, &sizes);
        }
        Self { limits, sizes, locks: std::array::from_fn(|_| Mutex::default()), hasher: RandomState::new() }
    }

    /// Checks a write against the quotas. The caller must hold the returned guard until the object is stored. An update
    /// that does not make the object larger is always allowed.
    pub(crate) async fn reserve<S: Stored>(
        &self,
        store: &Store,
        new: &Object<S>,
    ) -> Result<Option<MutexGuard<'_, ()>>> {
        if self.limits.functions.is_none() && self.limits.stored_bytes.is_none() {
            return Ok(None);
        }
        let (namespace, table) = (new.namespace(), S::table(store));
        let guard = self.locks[self.hasher.hash_one(namespace) as usize % LOCKS].lock().await;
        let old = table.get(&new.key());
        let each = if S::KIND == FunctionSpec::KIND { 1 } else { OTHERS_PER_FUNCTION };
        if let Some(most) = self.limits.functions.map(|functions| functions as usize * each)
            && old.is_none()
            && table.page(Some(namespace), None, most).len() >= most
        {
            return Err(Error::over_limit(format_args!(
                "namespace {namespace} has reached its limit of {most} {}s; delete one, or ask the operator for a larger --namespace-functions",
                S::NOUN
            )));
        }
        let growth = size_of(new).saturating_sub(old.map_or(0, |old| size_of(&old)));
        if growth > 0 {
            self.limits.check_stored(
                namespace,
                "resources",
                self.sizes.lock().get(namespace).copied().unwrap_or(0) + growth,
            )?;
        }
        Ok(Some(guard))
    }
}
