//! The network: outgoing HTTP and TCP for functions, and registries for builders.

mod connect;
mod fields;
mod grant;
mod http;
mod proxy;
mod registry;
mod sockets;

use std::sync::Arc;

pub use fields::{incoming_request, is_forbidden, without_host};
pub use grant::{Neighbours, NetGrant, Network};
use wasmtime::component::Linker;
use wasmtime_wasi::p2::bindings::sockets::ip_name_lookup;
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView};

use self::{
    http::Egress,
    sockets::{Lookups, Sockets},
};
use super::{Capability, Context, Has, Obstacle, View};

pub struct Net {
    http: WasiHttpCtx,
    egress: Egress,
    /// A builder has none.
    sockets: Option<Arc<Sockets>>,
}

impl Capability for Net {
    type Grant = NetGrant;

    fn link<T: Has<Self>>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
        wasmtime_wasi_http::p2::add_only_http_to_linker_async(linker)?;
        // Replaces wasmtime's own name lookups with ours, which call them.
        ip_name_lookup::add_to_linker::<T, Lookups<'static>>(linker.allow_shadowing(true), |guest| {
            let View { state, core } = guest.view();
            Lookups { sockets: state.sockets.as_ref(), core }
        })
    }

    fn new(grant: &NetGrant, context: &mut Context<'_>) -> Self {
        let sockets = match &grant.network {
            Network::Hosts(allowed) => Some(Sockets::allow(allowed.clone(), context)),
            Network::Registries(_) => None,
        };
        Self { http: WasiHttpCtx::new(), egress: Egress::new(grant.clone(), context.output.clone()), sockets }
    }

    fn snapshot_obstacle(View { state, .. }: View<'_, Self>) -> Option<Obstacle> {
        let was_used = state.egress.was_used || state.sockets.as_ref().is_some_and(|sockets| sockets.was_used());
        was_used.then_some(Obstacle("used the network"))
    }
}

impl<'a> View<'a, Net> {
    pub fn into_http(self) -> WasiHttpCtxView<'a> {
        WasiHttpCtxView { hooks: &mut self.state.egress, ctx: &mut self.state.http, table: &mut self.core.table }
    }
}
