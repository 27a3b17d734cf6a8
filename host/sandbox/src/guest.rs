//! The list of capabilities. Everything that must cover all of them is generated from it.

use std::any::Any;

use wasmtime::component::Linker;
use wasmtime_wasi::{WasiCtxView, WasiView};
use wasmtime_wasi_http::{WasiHttpCtxView, WasiHttpView};

use crate::{
    capability::{self, Capability, Context, Core, Has, Obstacle, View},
    monotonic_clock::GuestClock,
};

macro_rules! capabilities {
    ($($name:ident: $capability:ty,)*) => {
        /// What one guest is allowed. The default allows nothing.
        #[derive(Clone, Default)]
        pub struct Grants {
            $(pub $name: <$capability as Capability>::Grant,)*
        }

        pub(crate) struct Capabilities {
            $(pub $name: $capability,)*
        }

        impl Capabilities {
            pub fn new(grants: &Grants, context: &mut Context<'_>) -> Self {
                Self { $($name: Capability::new(&grants.$name, context),)* }
            }
        }

        impl Guest {
            pub fn link_capabilities(linker: &mut Linker<Self>) -> wasmtime::Result<()> {
                $(<$capability>::link(linker.allow_shadowing(false))?;)*
                Ok(())
            }

            /// The first obstacle that a capability names, in the order of the list.
            pub fn capability_obstacle(&mut self) -> Option<Obstacle> {
                None$(.or_else(|| <$capability>::snapshot_obstacle(self.view())))*
            }

            pub fn is_reopened(handle: &dyn Any) -> bool {
                $(<$capability>::is_reopened(handle))||*
            }
        }

        $(impl Has<$capability> for Guest {
            fn view(&mut self) -> View<'_, $capability> {
                View { state: &mut self.capabilities.$name, core: &mut self.core }
            }
        })*
    };
}

capabilities! {
    net: capability::net::Net,
    state: capability::state::State,
    files: capability::fs::Files,
    stdio: capability::stdio::Stdio,
    replies: capability::replies::Replies,
    exchanges: capability::exchanges::Exchanges,
    logging: capability::logging::Logging,
    zones: capability::zones::Zones,
    intl: capability::intl::Intl,
    crypto: capability::crypto::Crypto,
    tools: capability::tools::Tools,
    diagnostics: capability::diagnostics::Diagnostics,
}

/// The host's state for one instance.
pub(crate) struct Guest {
    pub core: Core,
    pub capabilities: Capabilities,
    pub clock: GuestClock,
    /// How many ticks the guest runs for, on entry, before it first yields.
    pub first_slice_ticks: u64,
}

impl WasiView for Guest {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.core.wasi, table: &mut self.core.table }
    }
}

impl WasiHttpView for Guest {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        Has::<capability::net::Net>::view(self).into_http()
    }
}
