//! Implements the traits between services as direct calls, to and from the function host in this process.

use std::{path::PathBuf, sync::Arc};

use async_trait::async_trait;
use axum::{
    body::Body,
    http::{Request, Response},
};
use scission_api::{Backend, Backends, Keys, Logs, Platform, RouteKeys, Workers};
use scission_model::{
    Configuration, Declared, Failure, Function, Key, KeyHashes, LogLine, Name, ResolvedEnvironment, Result, Revision,
    Volume,
};
use scission_router::Router;
use scission_store::Store;
use scission_worker::{FunctionHost, Programs};

use super::volumes::{self, AllowedVolume};
use crate::guest_services::GuestServices;

pub struct LocalWorker {
    programs: Arc<Programs>,
    host: Arc<FunctionHost>,
    store: Store,
}

impl LocalWorker {
    /// Returns once the built-in loaders that functions use have been loaded, so that no request waits for one.
    /// The other embedded environments load in the background. Large ones load when they are first used.
    pub async fn start(guests: &GuestServices, store: Store) -> Result<Arc<Self>> {
        let serving: Vec<_> = store.functions.list(None).iter().filter_map(|function| function.serving_key()).collect();
        guests.host.keep_on_disk(serving.clone())?;
        let revisions: Vec<_> = serving.iter().filter_map(|key| store.revisions.get(key)).collect();

        let namespace = Name::default_namespace();
        for (environment, is_embedded) in guests.builtin_environments()? {
            if revisions.iter().any(|revision| revision.spec.runtime == environment.runtime) {
                guests.programs.prepare_runtime(&namespace, environment.runtime.as_ref()).await?;
            }
            if !is_embedded {
                continue;
            }
            let (programs, namespace) = (guests.programs.clone(), namespace.clone());
            tokio::spawn(async move {
                // The runtime comes first: a function needs it, but need not wait for the optimised builder.
                let _ = programs.prepare_runtime(&namespace, environment.runtime.as_ref()).await;
                if let Err(error) = programs.prepare_environment(&namespace, &environment).await {
                    tracing::error!("the built-in {} environment is unusable: {error:#}", environment.name);
                }
            });
        }
        Ok(Arc::new(Self { programs: guests.programs.clone(), host: guests.host.clone(), store }))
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

pub struct LocalKeys(pub Store);

#[async_trait]
impl RouteKeys for LocalKeys {
    async fn hashes(&self, secret: &Key) -> Result<KeyHashes> {
        self.0.key_hashes(secret).await
    }
}

pub struct LocalPlatform {
    pub store: Store,
    pub router: Arc<Router>,
    pub keys: Arc<dyn Keys>,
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

    fn keys(&self, _: &Name) -> Result<Arc<dyn Keys>> {
        Ok(self.keys.clone())
    }

    fn volume(&self, namespace: &Name, volume: &Volume) -> Result<PathBuf> {
        volumes::directory_of(&self.volumes, namespace, volume)
    }
}
