//! `scission:runtime/logging`: a loader says which request its output belongs to.

use std::sync::Arc;

use wasmtime::component::Linker;

use self::scission::runtime::logging as wit;
use super::{Capability, Context, Has, Obstacle, View, ViewOf};

wasmtime::component::bindgen!({
    path: "../../runtimes/sdk/wit",
    interfaces: "import scission:runtime/logging@1.0.0;",
});

/// The log that an instance's output goes to.
pub trait RequestLog: Send + Sync {
    /// The id comes from the guest, so it may be any text. `None` stands for the current request.
    fn attribute_to(&self, request_id: Option<&str>);
}

pub struct Logging(Option<Arc<dyn RequestLog>>);

impl Capability for Logging {
    type Grant = Option<Arc<dyn RequestLog>>;

    fn link<T: Has<Self>>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
        wit::add_to_linker::<T, ViewOf<Self>>(linker, T::view)
    }

    fn new(grant: &Self::Grant, _: &mut Context<'_>) -> Self {
        Self(grant.clone())
    }

    fn snapshot_obstacle(_: View<'_, Self>) -> Option<Obstacle> {
        None
    }
}

impl wit::Host for View<'_, Logging> {
    fn attribute_to(&mut self, request_id: Option<String>) {
        if let Some(log) = &self.state.0 {
            log.attribute_to(request_id.as_deref());
        }
    }
}
