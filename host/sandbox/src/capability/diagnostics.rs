//! `scission:builder/diagnostics`: a builder reports problems in the user's source.

use scission_model::{Diagnostic, Severity};
use wasmtime::component::Linker;

use self::scission::builder::diagnostics as wit;
use super::{Capability, Context, Has, Obstacle, View, ViewOf};

wasmtime::component::bindgen!({
    path: "../../builders/sdk/wit",
    interfaces: "import scission:builder/diagnostics@1.0.0;",
});

pub struct Diagnostics(pub Vec<Diagnostic>);

impl Capability for Diagnostics {
    type Grant = ();

    fn link<T: Has<Self>>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
        wit::add_to_linker::<T, ViewOf<Self>>(linker, T::view)
    }

    fn new((): &(), _: &mut Context<'_>) -> Self {
        Self(Vec::new())
    }

    fn snapshot_obstacle(_: View<'_, Self>) -> Option<Obstacle> {
        None
    }
}

impl wit::Host for View<'_, Diagnostics> {
    fn report(&mut self, wit::Diagnostic { severity, message, file, line, column }: wit::Diagnostic) {
        let severity = match severity {
            wit::Severity::Error => Severity::Error,
            wit::Severity::Warning => Severity::Warning,
        };
        Diagnostic { severity, message, file, line, column, ..Diagnostic::default() }.add_to(&mut self.state.0);
    }
}
