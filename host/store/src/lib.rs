//! Resources with versions and watches, and the loop that reconcilers run on.

mod backend;
mod definitions;
mod embedded;
mod kubernetes;
mod mirror;
mod queue;
mod table;

use std::sync::Arc;

pub use backend::{Backend, Event, Kind, Part};
pub use definitions::definitions;
pub use embedded::Embedded;
pub use kubernetes::{CustomResources, follow, from_kube};
pub use mirror::{Change, Mirror};
pub use queue::{Queue, Reconcile};
use scission_model::{
    Catalog, EnvironmentSpec, FunctionSpec, Key, PackageSpec, ResolvedEnvironment, Result, RevisionSpec, RouteSpec,
    Spec,
};
pub use table::Table;

/// Every kind of resource, and the built-in environments.
#[derive(Clone)]
pub struct Store {
    pub catalog: Arc<Catalog>,
    pub environments: Table<EnvironmentSpec>,
    pub packages: Table<PackageSpec>,
    pub functions: Table<FunctionSpec>,
    pub revisions: Table<RevisionSpec>,
    pub routes: Table<RouteSpec>,
}

impl Store {
    /// Returns once every kind has been read.
    pub async fn open(backend: &Arc<dyn Backend>, catalog: Catalog) -> Result<Self> {
        let (environments, packages, functions, revisions, routes) = tokio::try_join!(
            Table::open(backend),
            Table::open(backend),
            Table::open(backend),
            Table::open(backend),
            Table::open(backend),
        )?;
        Ok(Self { catalog: catalog.into(), environments, packages, functions, revisions, routes })
    }

    /// The namespace's environment of this name, or else the built-in one.
    pub fn environment(&self, key: &Key) -> Result<ResolvedEnvironment> {
        self.catalog.lookup(key, self.environments.get(key).as_deref())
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

stored!(EnvironmentSpec => environments, PackageSpec => packages, FunctionSpec => functions, RevisionSpec => revisions, RouteSpec => routes);
