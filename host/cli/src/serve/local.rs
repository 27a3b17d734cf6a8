//! The function host, in the same process as the services that use it.

use std::{collections::HashSet, sync::Arc};

use async_trait::async_trait;
use scission_api::{Backend, Backends, Logs, Workers};
use scission_model::{Failure, Function, Key, LogLine, Name, ResolvedEnvironment, Result, Revision};
use scission_store::Store;
use scission_worker::{FunctionHost, Programs};

use super::machinery::Machinery;

pub struct LocalWorker {
    programs: Arc<Programs>,
    host: Arc<FunctionHost>,
    store: Store,
}

impl LocalWorker {
    /// Returns once the built-in loaders that are in use have been loaded, so that no request
    /// waits for one. The other small ones follow in the background, and large ones when first used.
    pub async fn start(machinery: &Machinery, store: Store) -> Result<Arc<Self>> {
        let serving: Vec<_> = store.functions.list(None).iter().filter_map(|function| function.serving_key()).collect();
        machinery.host.clear_disk_except(&serving.iter().map(Key::to_string).collect::<HashSet<_>>())?;
        let revisions: Vec<_> = serving.iter().filter_map(|key| store.revisions.get(key)).collect();

        let namespace = Name::default_namespace();
        for (environment, is_small) in machinery.builtin_environments()? {
            if revisions.iter().any(|revision| revision.spec.runtime == environment.runtime) {
                machinery.programs.prepare_runtime(&namespace, environment.runtime.as_ref()).await?;
            }
            if !is_small {
                continue;
            }
            let (programs, namespace) = (machinery.programs.clone(), namespace.clone());
            tokio::spawn(async move {
                if let Err(error) = programs.prepare_environment(&namespace, &environment).await {
                    tracing::error!("the built-in {} environment is unusable: {error}", environment.name);
                }
            });
        }
        Ok(Arc::new(Self { programs: machinery.programs.clone(), host: machinery.host.clone(), store }))
    }
}

impl Backends for LocalWorker {
    fn backend(&self, function: &Function) -> Option<Arc<dyn Backend>> {
        Some(self.host.host(&self.store.revisions.get(&function.serving_key()?)?))
    }
}

#[async_trait]
impl Workers for LocalWorker {
    async fn check_environment(&self, namespace: &Name, environment: &ResolvedEnvironment) -> Result<()> {
        self.programs.prepare_environment(namespace, environment).await
    }

    async fn check(&self, revision: &Arc<Revision>) -> Result<Result<(), Failure>> {
        self.host.check(revision).await
    }

    async fn retire(&self, revision: &Key) {
        self.host.retire(revision);
    }
}

#[async_trait]
impl Logs for LocalWorker {
    async fn logs(&self, function: &Function) -> Result<Vec<LogLine>> {
        Ok(self.host.logs(&function.metadata.uid))
    }
}
