//! Where a socket may connect. A connection names only an address, so the host remembers which allowed names
//! led to it. A name that is not allowed is not even looked up, since a lookup can carry data out.

use std::{
    collections::{HashMap, HashSet},
    net::{IpAddr, SocketAddr},
    sync::Arc,
};

use scission_model::{AllowedHost, Grant, LogStream};
use wasmtime::component::Resource;
use wasmtime_wasi::{
    p2::{
        DynPollable, SocketError,
        bindings::sockets::{
            ip_name_lookup::{self, HostResolveAddressStream, ResolveAddressStream},
            network::{self, ErrorCode, HostNetwork, IpAddress},
        },
    },
    sockets::WasiSocketsCtxView,
};

use super::Net;
use crate::capability::{Context, Output, View};

/// Far more addresses than any function talks to. Past this, the remembered ones are forgotten.
const MAX_RESOLVED: usize = 1024;
/// The DNS's own limit.
pub(super) const MAX_NAME_BYTES: usize = 253;

pub(super) struct Sockets {
    allowed: Arc<[AllowedHost]>,
    output: Output,
    /// The name that each open lookup is for.
    lookups: HashMap<u32, String>,
    resolved: HashSet<(IpAddr, String)>,
    pub was_used: bool,
}

impl Sockets {
    /// Turns sockets on, for the allowed hosts only.
    pub fn allow(allowed: Arc<[AllowedHost]>, context: &mut Context<'_>) -> Self {
        context.wasi.allow_ip_name_lookup(true);
        Self {
            allowed,
            output: context.output.clone(),
            lookups: HashMap::new(),
            resolved: HashSet::new(),
            was_used: false,
        }
    }

    pub fn may_connect(&mut self, address: SocketAddr) -> bool {
        self.was_used = true;
        let (ip, port, literal) = (address.ip(), address.port(), address.ip().to_string());
        let mut names: Vec<_> = self.resolved.iter().filter(|(found, _)| *found == ip).map(|(_, name)| name).collect();
        names.push(&literal);
        let is_allowed = names.iter().any(|name| Grant::find(&self.allowed, name, port).permits(ip));
        if !is_allowed {
            self.refuse(names[0], &port.to_string());
        }
        is_allowed
    }

    fn may_look_up(&mut self, name: &str) -> bool {
        self.was_used = true;
        let is_literal = name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
        let is_allowed = is_literal || Grant::on_any_port(&self.allowed, name) != Grant::Nothing;
        if !is_allowed {
            self.refuse(name, "PORT");
        }
        is_allowed
    }

    fn refuse(&self, host: &str, port: &str) {
        let line = format!("a connection to {host} was refused; {}\n", Grant::advice(&self.allowed, host, port));
        (self.output)(LogStream::Platform, line.as_bytes());
    }

    /// Remembers which name led to the address, and returns whether the guest may learn of it.
    fn note(&mut self, lookup: u32, address: IpAddr) -> bool {
        let Some(name) = self.lookups.get(&lookup).cloned() else { return false };
        let is_literal = name.trim_matches(['[', ']']).parse() == Ok(address);
        if !is_literal && !Grant::on_any_port(&self.allowed, &name).permits(address) {
            self.refuse(&name, "PORT");
            return false;
        }
        if self.resolved.len() >= MAX_RESOLVED {
            self.resolved.clear();
        }
        self.resolved.insert((address, name));
        true
    }
}

impl View<'_, Net> {
    fn wasmtime(&mut self) -> WasiSocketsCtxView<'_> {
        WasiSocketsCtxView { ctx: self.core.wasi.sockets(), table: &mut self.core.table }
    }
}

/// Checks a guest's name lookups, and passes those that are allowed to wasmtime.
impl ip_name_lookup::Host for View<'_, Net> {
    fn resolve_addresses(
        &mut self,
        network: Resource<network::Network>,
        name: String,
    ) -> Result<Resource<ResolveAddressStream>, SocketError> {
        if name.len() > MAX_NAME_BYTES || !self.state.sockets.as_mut().is_some_and(|sockets| sockets.may_look_up(&name))
        {
            return Err(ErrorCode::AccessDenied.into());
        }
        let lookup = self.wasmtime().resolve_addresses(network, name.clone())?;
        if let Some(sockets) = &mut self.state.sockets {
            sockets.lookups.insert(lookup.rep(), name);
        }
        Ok(lookup)
    }
}

impl HostResolveAddressStream for View<'_, Net> {
    fn resolve_next_address(
        &mut self,
        lookup: Resource<ResolveAddressStream>,
    ) -> Result<Option<IpAddress>, SocketError> {
        while let Some(address) = self.wasmtime().resolve_next_address(Resource::new_borrow(lookup.rep()))? {
            let ip = match address {
                IpAddress::Ipv4(octets) => IpAddr::from(<[u8; 4]>::from(octets)),
                IpAddress::Ipv6(segments) => IpAddr::from(<[u16; 8]>::from(segments)),
            };
            if self.state.sockets.as_mut().is_some_and(|sockets| sockets.note(lookup.rep(), ip)) {
                return Ok(Some(address));
            }
        }
        Ok(None)
    }

    fn subscribe(&mut self, lookup: Resource<ResolveAddressStream>) -> wasmtime::Result<Resource<DynPollable>> {
        self.wasmtime().subscribe(lookup)
    }

    fn drop(&mut self, lookup: Resource<ResolveAddressStream>) -> wasmtime::Result<()> {
        self.state.sockets.iter_mut().for_each(|sockets| drop(sockets.lookups.remove(&lookup.rep())));
        HostResolveAddressStream::drop(&mut self.wasmtime(), lookup)
    }
}

impl network::Host for View<'_, Net> {
    fn convert_error_code(&mut self, error: SocketError) -> wasmtime::Result<ErrorCode> {
        self.wasmtime().convert_error_code(error)
    }

    fn network_error_code(&mut self, error: Resource<wasmtime::Error>) -> wasmtime::Result<Option<ErrorCode>> {
        self.wasmtime().network_error_code(error)
    }
}

impl HostNetwork for View<'_, Net> {
    fn drop(&mut self, network: Resource<network::Network>) -> wasmtime::Result<()> {
        HostNetwork::drop(&mut self.wasmtime(), network)
    }
}
