//! The network: outgoing HTTP, TCP and TLS for functions, and registries for builders.

mod connect;
mod fields;
mod grant;
mod http;
mod proxy;
mod registry;
mod sockets;
mod tcp;
mod tls;

pub use fields::{incoming_request, is_forbidden, without_host};
pub use grant::{Neighbours, NetGrant, Network};
use wasmtime::component::Linker;
use wasmtime_wasi::p2::bindings::sockets::{ip_name_lookup, tcp as wasi_tcp, tcp_create_socket};
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView};

pub use self::http::{ConnectionPool, DownloadError, download};
use self::{http::Egress, sockets::Sockets};
use super::{Capability, Context, Has, Obstacle, View, ViewOf};

pub struct Net {
    http: WasiHttpCtx,
    egress: Egress,
    /// A builder has none.
    sockets: Option<Sockets>,
}

impl Capability for Net {
    type Grant = NetGrant;

    fn link<T: Has<Self>>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
        wasmtime_wasi_http::p2::add_only_http_to_linker_async(linker)?;
        tls::link(linker)?;
        // These replace wasmtime's own.
        linker.allow_shadowing(true);
        wasi_tcp::add_to_linker::<T, ViewOf<Self>>(linker, T::view)?;
        tcp_create_socket::add_to_linker::<T, ViewOf<Self>>(linker, T::view)?;
        ip_name_lookup::add_to_linker::<T, ViewOf<Self>>(linker, T::view)
    }

    fn new(grant: &NetGrant, context: &mut Context<'_>) -> Self {
        let sockets = match &grant.network {
            Network::Hosts(allowed, _) => Some(Sockets::allow(allowed.clone(), context)),
            Network::Nothing | Network::Registries(_) => None,
        };
        Self { http: WasiHttpCtx::new(), egress: Egress::new(grant.clone(), context.output.clone()), sockets }
    }

    fn snapshot_obstacle(View { state, .. }: View<'_, Self>) -> Option<Obstacle> {
        let was_used = state.egress.was_used || state.sockets.as_ref().is_some_and(|sockets| sockets.was_used);
        let has_tls_settings =
            state.egress.has_tls_settings().then_some(Obstacle("chose TLS settings for its requests"));
        was_used.then_some(Obstacle("used the network")).or(has_tls_settings)
    }
}

impl<'a> View<'a, Net> {
    pub fn into_http(self) -> WasiHttpCtxView<'a> {
        WasiHttpCtxView { hooks: &mut self.state.egress, ctx: &mut self.state.http, table: &mut self.core.table }
    }
}
