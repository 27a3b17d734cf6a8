//! The build runner and the function host, in the same process as the services that use them.

use std::{collections::HashSet, path::Path, sync::Arc};

use async_trait::async_trait;
use prometheus_client::registry::Registry;
use scission_api::{Backend, Backends, Workers};
use scission_model::{Failure, Function, Key, LogLine, Name, ResolvedEnvironment, Result, Revision};
use scission_sandbox::{ChildCompiler, CodeCache, Sandbox, SigningKey, system};
use scission_storage::Archives;
use scission_store::Store;
use scission_worker::{BuildRunner, BuiltinBundle, Fetcher, FunctionHost, Programs, Scratch};

use super::Settings;

pub struct Machinery {
    pub programs: Arc<Programs>,
    pub builder: Arc<BuildRunner>,
    host: Arc<FunctionHost>,
}

impl Machinery {
    pub fn new(
        settings: &Settings,
        cache: &Path,
        scratch: Scratch,
        storage: Option<Arc<dyn Archives>>,
        key: SigningKey,
        metrics: &mut Registry,
    ) -> Result<Self> {
        system::raise_open_file_limit();
        let capacity = settings.capacity();
        let sandbox = Sandbox::new(capacity.instances + u32::from(settings.max_builds))?;
        let verifying = key.verifying_key();
        let compiler = Arc::new(ChildCompiler::new(system::own_executable()?, &["internal-compile"], key));
        let code = CodeCache::new(&sandbox, cache.join("code"), compiler, verifying, false)?;
        let fetcher = Fetcher { storage, scratch, limits: settings.archive_limits() };
        let programs = Programs::new(
            sandbox,
            code,
            fetcher,
            cache.join("programs"),
            &scission_bundles::EMBEDDED.map(BuiltinBundle),
        )?;
        let builder = BuildRunner::new(
            programs.clone(),
            cache.join("builds"),
            settings.build_limits(),
            settings.max_builds.into(),
        );
        let host = FunctionHost::start(programs.clone(), cache.join("packages"), capacity, metrics);
        Ok(Self { programs, builder: builder.into(), host })
    }
}

pub struct LocalWorker {
    programs: Arc<Programs>,
    host: Arc<FunctionHost>,
    store: Store,
}

impl LocalWorker {
    /// Returns once the built-in loaders that are in use have been loaded, so that no request
    /// waits for one. The rest of the built-in programs follow in the background.
    pub async fn start(machinery: &Machinery, store: Store) -> Result<Arc<Self>> {
        let serving: Vec<_> = store.functions.list(None).iter().filter_map(|function| function.serving_key()).collect();
        machinery.host.clear_disk_except(&serving.iter().map(Key::to_string).collect::<HashSet<_>>())?;
        let revisions: Vec<_> = serving.iter().filter_map(|key| store.revisions.get(key)).collect();

        let namespace = Name::default_namespace();
        for builtin in &store.catalog.0 {
            let environment = store.catalog.resolve(&builtin.environment(&namespace))?;
            if revisions.iter().any(|revision| revision.spec.runtime == environment.runtime) {
                machinery.programs.prepare_runtime(&namespace, environment.runtime.as_ref()).await?;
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

    async fn logs(&self, function: &Function) -> Result<Vec<LogLine>> {
        Ok(self.host.logs(&function.metadata.uid))
    }
}
