//! Turns each function into a revision that a worker has loaded, and has routers serve it.

mod desired;
mod environments;
#[cfg(test)]
mod fixtures;
mod functions;
pub mod placement;
mod route_keys;
pub mod scaling;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use scission_api::{Routers, Workers};
use scission_model::{ConfigMapSpec, EnvironmentSpec, FunctionLimits, Key, PackageSpec, SecretSpec, Spec};
use scission_store::{Queue, Store};

/// Lets a caller have an object reconciled after a change that the store does not show, such as a failing pod.
#[derive(Clone)]
pub struct Reconcilers {
    environments: Arc<Queue<environments::Environments>>,
    functions: Arc<Queue<functions::Functions>>,
}

impl Reconcilers {
    pub fn review_environment(&self, key: Key) {
        self.environments.push(key);
    }

    pub fn review_function(&self, key: Key) {
        self.functions.push(key);
    }
}

/// Starts reconciling environments, functions and the versions of routes' keys in the background.
pub fn start(
    store: Store,
    workers: Arc<dyn Workers>,
    routers: Arc<dyn Routers>,
    defaults: FunctionLimits,
) -> Reconcilers {
    route_keys::start(&store);
    let environments = Queue::new(environments::Environments { store: store.clone(), workers: workers.clone() });
    let functions = Queue::new(functions::Functions { store: store.clone(), workers, routers, defaults });
    let reconcilers = Reconcilers { environments: environments.clone(), functions: functions.clone() };

    let push_users = {
        let (table, queue) = (store.functions.clone(), functions.clone());
        move |term: String| table.find(&term).iter().for_each(|function| queue.push(function.key()))
    };
    let push_package_users = push_users.clone();
    store.packages.listen(move |change| push_package_users(PackageSpec::term(change.key)));
    store.environments.listen(move |change| {
        environments.push(change.key.clone());
        push_users(EnvironmentSpec::term(change.key));
    });
    let push_readers = {
        let (store, queue) = (store.clone(), functions.clone());
        move |term: String| {
            store.functions.find(&term).iter().for_each(|function| queue.push(function.key()));
            store.revisions.find(&term).iter().for_each(|revision| queue.push(revision.function_key()));
        }
    };
    let push_secret_readers = push_readers.clone();
    store.secrets.listen(move |change| push_secret_readers(SecretSpec::term(change.key)));
    store.configmaps.listen(move |change| push_readers(ConfigMapSpec::term(change.key)));
    // This notices a serving revision that disappears. It also finds the revisions of functions that were deleted
    // while no poolmgr was running.
    let queue = functions.clone();
    store.revisions.listen(move |change| {
        if let Some(revision) = change.new.or(change.old) {
            queue.push(revision.function_key());
        }
    });
    store.functions.listen(move |change| functions.push(change.key.clone()));
    reconcilers
}
