//! Checks each environment's runtime and builder, so that a broken one is reported before a function uses it.

use std::sync::Arc;

use scission_api::Workers;
use scission_model::{Key, Result, Truth};
use scission_store::{Reconcile, Store};

pub(crate) struct Environments {
    pub store: Store,
    pub workers: Arc<dyn Workers>,
}

impl Reconcile for Environments {
    async fn reconcile(&self, key: &Key) -> Result<()> {
        let Some(environment) = self.store.environments.get(key) else { return Ok(()) };
        if environment.status.readiness.settled(&environment.metadata).is_some_and(|ready| ready.status == Truth::True)
        {
            return Ok(());
        }
        let checked =
            async { self.workers.check_environment(&key.namespace, &self.store.resolve(&environment)?).await };
        let (mut status, generation) = (environment.status.clone(), environment.metadata.generation);
        match checked.await {
            Ok(()) => status.readiness.set(generation, Truth::True, "Checked", ""),
            Err(error) if error.is_transient() => return Err(error),
            Err(error) => status.readiness.set(generation, Truth::False, "Unusable", error.message),
        }
        self.store.environments.set_status(&environment, status).await.map(drop)
    }
}

#[cfg(test)]
mod tests;
