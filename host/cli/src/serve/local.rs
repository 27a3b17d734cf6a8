//! The seams in one process: direct calls between the function host and the services.

use std::{path::PathBuf, sync::Arc};

use async_trait::async_trait;
use axum::{
    body::Body,
    http::{Request, Response},
};
use indicatif::HumanBytes;
use scission_api::{Backend, Backends, Installation, Logs, Platform, Workers};
use scission_model::{
    Configuration, Declared, Failure, Function, Key, LogLine, Name, ResolvedEnvironment, Result, Revision, Volume,
    wire::{Finding, Verdict},
};
use scission_router::Router;
use scission_sandbox::system;
use scission_store::Store;
use scission_worker::{FunctionHost, Programs};

use super::{
    machinery::Machinery,
    volumes::{self, AllowedVolume},
};

const SCANT_DISK_BYTES: u64 = 1 << 30;
const SCANT_OPEN_FILES: u64 = 4096;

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
        machinery.host.keep_on_disk(serving.clone())?;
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
                // A first function waits for the runtime, but not for the builder's optimised code.
                let _ = programs.prepare_runtime(&namespace, environment.runtime.as_ref()).await;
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

pub struct LocalPlatform {
    pub store: Store,
    pub router: Arc<Router>,
    pub volumes: Vec<AllowedVolume>,
}

#[async_trait]
impl Platform for LocalPlatform {
    async fn configuration(&self, namespace: &Name, declared: &Declared) -> Result<Configuration> {
        self.store.configuration(namespace, declared).await
    }

    async fn call(&self, namespace: &Name, request: Request<Body>) -> Result<Response<Body>> {
        Ok(self.router.call_within(namespace, request).await)
    }

    fn volume(&self, namespace: &Name, volume: &Volume) -> Result<PathBuf> {
        volumes::directory_of(&self.volumes, namespace, volume)
    }
}

pub struct LocalInstallation {
    pub data: PathBuf,
    pub store: Store,
    pub missing_for_tenants: Vec<&'static str>,
}

#[async_trait]
impl Installation for LocalInstallation {
    async fn diagnose(&self) -> Vec<Finding> {
        let writable = tempfile::tempfile_in(&self.data)
            .map(|_| "it is writable".into())
            .map_err(|error| format!("cannot write there: {error}"));
        let disk = match system::free_disk_bytes(&self.data) {
            Ok(free) if free < SCANT_DISK_BYTES => {
                Err(format!("only {} is free; run `scission storage gc`", HumanBytes(free)))
            }
            Ok(free) => Ok(format!("{} is free", HumanBytes(free))),
            Err(error) => Err(error.to_string()),
        };
        let files = match system::open_file_limit() {
            limit if limit < SCANT_OPEN_FILES => {
                Err(format!("only {limit}, which bounds instances; raise it with `ulimit -Hn`"))
            }
            limit => Ok(format!("up to {limit}")),
        };
        let mut findings = vec![
            Finding::new("data directory", Verdict::Failed, writable),
            Finding::new("disk", Verdict::Warning, disk),
            Finding::new("open files", Verdict::Warning, files),
        ];
        if !self.store.tokens.page(None, None, 1).is_empty() {
            let bounded = match &self.missing_for_tenants[..] {
                [] => Ok("they have quotas, and are kept off private addresses".into()),
                flags => Err(format!("before running strangers' code, give the server {}", flags.join(", "))),
            };
            findings.push(Finding::new("tenants", Verdict::Warning, bounded));
        }
        findings
    }
}
