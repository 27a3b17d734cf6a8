//! A function's keyspace: `wasi:keyvalue` for any component, and `scission:runtime/state` for loaders.

mod keyvalue;
mod store;

use std::sync::Arc;

use scission_model::wire::keys::Entry;
use wasmtime::component::Linker;

use self::scission::runtime::state as wit;
pub use self::store::StateStore;
use super::{Capability, Context, Has, Obstacle, Output, View, ViewOf};

wasmtime::component::bindgen!({
    path: "../../runtimes/sdk/wit",
    interfaces: "import scission:runtime/state@1.0.0;",
});

pub struct State {
    store: Option<Arc<dyn StateStore>>,
    output: Output,
    was_used: bool,
}

impl Capability for State {
    type Grant = Option<Arc<dyn StateStore>>;

    fn link<T: Has<Self>>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
        keyvalue::link(linker)?;
        wit::add_to_linker::<T, ViewOf<Self>>(linker, T::view)
    }

    fn new(store: &Self::Grant, context: &mut Context<'_>) -> Self {
        Self { store: store.clone(), output: context.output.clone(), was_used: false }
    }

    /// A snapshot would keep what was read, and skip what was written.
    fn snapshot_obstacle(view: View<'_, Self>) -> Option<Obstacle> {
        view.state.was_used.then_some(Obstacle("used its state"))
    }
}

impl wit::Host for View<'_, State> {
    fn get_at_once(&mut self, key: String) -> wit::Lookup {
        self.state.was_used = true;
        match self.state.store.as_ref().and_then(|store| store.get_at_once(&key)) {
            Some(Some(Entry { info, value })) => wit::Lookup::Found(wit::Entry {
                value: value.into(),
                version: info.version,
                expires: info.expires.map(|time| time.as_millisecond()),
                metadata: info.metadata,
            }),
            Some(None) => wit::Lookup::Missing,
            None => wit::Lookup::AskOverHttp,
        }
    }
}
