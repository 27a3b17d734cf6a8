//! Resources with versions and watches, and the loop that reconcilers run on.

mod backend;
mod configuration;
mod core_data;
mod definitions;
mod embedded;
mod kube_client;
mod kubernetes;
mod mirror;
mod queue;
mod reserve;
mod table;
mod weak_map;

use std::sync::Arc;

pub use backend::{Backend, Event, Kind, Part};
pub use definitions::definitions;
pub use embedded::{Embedded, KeyId, Keyring, LATEST_FORMAT, SecretsKey};
pub use kube_client::{follow, from_kube};
pub use kubernetes::CustomResources;
pub use mirror::{Change, Mirror};
pub use queue::{Queue, Reconcile};
pub use reserve::Reserve;
use scission_model::{
    CanarySpec, Catalog, ConfigMapSpec, ContainerPolicy, Environment, EnvironmentSpec, Function, FunctionSpec, Key,
    MqTriggerSpec, Name, PackageSpec, ResolvedEnvironment, Result, RevisionSpec, RouteSpec, SecretSpec, Spec,
    TimerSpec, TokenSpec,
};
pub use table::Table;
pub use weak_map::WeakMap;

/// Every kind of resource, the built-in environments, and where containers may run.
#[derive(Clone)]
pub struct Store {
    pub catalog: Arc<Catalog>,
    pub containers: Arc<ContainerPolicy>,
    pub environments: Table<EnvironmentSpec>,
    pub packages: Table<PackageSpec>,
    pub functions: Table<FunctionSpec>,
    pub revisions: Table<RevisionSpec>,
    pub routes: Table<RouteSpec>,
    pub timers: Table<TimerSpec>,
    pub mqtriggers: Table<MqTriggerSpec>,
    pub canaries: Table<CanarySpec>,
    pub secrets: Table<SecretSpec>,
    pub configmaps: Table<ConfigMapSpec>,
    pub tokens: Table<TokenSpec>,
    /// A writer holds this lock shared, from admitting an object until the object is stored. Garbage collection takes
    /// it exclusively, to wait for those writers.
    pub admissions: Arc<tokio::sync::RwLock<()>>,
}

impl Store {
    /// Returns once every kind has been read.
    pub async fn open(backend: &Arc<dyn Backend>, catalog: Catalog, containers: ContainerPolicy) -> Result<Self> {
        let (
            environments,
            packages,
            functions,
            revisions,
            routes,
            timers,
            mqtriggers,
            canaries,
            secrets,
            configmaps,
            tokens,
        ) = tokio::try_join!(
            Table::open(backend),
            Table::open(backend),
            Table::open(backend),
            Table::open(backend),
            Table::open(backend),
            Table::open(backend),
            Table::open(backend),
            Table::open(backend),
            Table::open(backend),
            Table::open(backend),
            Table::open(backend),
        )?;
        Ok(Self {
            catalog: catalog.into(),
            containers: containers.into(),
            environments,
            packages,
            functions,
            revisions,
            routes,
            timers,
            mqtriggers,
            canaries,
            secrets,
            configmaps,
            tokens,
            admissions: Arc::default(),
        })
    }

    pub fn is_on_kubernetes(&self) -> bool {
        !matches!(*self.containers, ContainerPolicy::SingleProcess)
    }

    /// Returns the namespace's environment of this name, or else the built-in one.
    pub fn environment(&self, key: &Key) -> Result<ResolvedEnvironment> {
        self.allowed(&key.namespace, self.catalog.lookup(key, self.environments.get(key).as_deref())?)
    }

    pub fn resolve(&self, environment: &Environment) -> Result<ResolvedEnvironment> {
        self.allowed(environment.namespace(), self.catalog.resolve(environment)?)
    }

    fn allowed(&self, namespace: &Name, environment: ResolvedEnvironment) -> Result<ResolvedEnvironment> {
        for container in environment.runtime_container().into_iter().chain(environment.builder_container()) {
            self.containers.check(namespace, container)?;
        }
        Ok(environment)
    }

    /// Returns the function's environment, or `None` if the function is a container image. Fails if the function's
    /// settings cannot run on this installation.
    pub fn environment_of(&self, function: &Function) -> Result<Option<ResolvedEnvironment>> {
        if let Some(podspec) = &function.spec.podspec {
            self.containers.check(function.namespace(), &podspec.resolve()?)?;
        }
        let environment = function.environment_key().map(|key| self.environment(&key)).transpose()?;
        function.spec.validate_for(environment.as_ref().is_none_or(|own| own.runtime_container().is_some()))?;
        Ok(environment)
    }
}

/// A kind that the store has a table for.
pub trait Stored: Spec {
    fn table(store: &Store) -> &Table<Self>;
}

macro_rules! stored {
    ($($spec:ty => $field:ident),*) => {$(
        impl Stored for $spec {
            fn table(store: &Store) -> &Table<Self> {
                &store.$field
            }
        }
    )*};
}

stored!(
    EnvironmentSpec => environments,
    PackageSpec => packages,
    FunctionSpec => functions,
    RevisionSpec => revisions,
    RouteSpec => routes,
    TimerSpec => timers,
    MqTriggerSpec => mqtriggers,
    CanarySpec => canaries,
    SecretSpec => secrets,
    ConfigMapSpec => configmaps,
    TokenSpec => tokens
);
