//! Looking up names and opening connections. An error carries only Node's error code, and the library adds the message.

use std::net::{IpAddr, SocketAddr};

use rquickjs::{Ctx, Error, Function, Result, convert::List};
use wasip2::sockets::{
    instance_network::instance_network,
    ip_name_lookup::resolve_addresses,
    network::{ErrorCode, IpAddress, IpAddressFamily, IpSocketAddress, Ipv4SocketAddress, Ipv6SocketAddress},
    tcp_create_socket::create_tcp_socket,
};

use super::connections;
use crate::{
    concurrent,
    io::{self, Handle},
    values::{Text, throw},
};

/// Starts a lookup, and returns its handle.
pub fn look_up(ctx: Ctx<'_>, Text(name): Text) -> Result<u32> {
    concurrent::attribute(&ctx);
    let lookup = resolve_addresses(&instance_network(), &name).map_err(|code| failure(&ctx, code))?;
    Ok(io::open(Handle::Lookup(lookup)))
}

/// Returns the addresses that a lookup found, or nothing yet.
pub fn addresses(ctx: Ctx<'_>, handle: u32) -> Result<Option<Vec<String>>> {
    let found = io::with(handle, |handle| {
        let Handle::Lookup(lookup) = handle else { return None };
        let found = std::iter::from_fn(|| lookup.resolve_next_address().transpose());
        Some(found.map(|address| address.map(|address| ip(address).to_string())).collect())
    });
    match found.unwrap_or(Err(ErrorCode::InvalidState)) {
        Err(ErrorCode::WouldBlock) => Ok(None),
        found => {
            io::close(handle);
            found.map(Some).map_err(|code| failure(&ctx, code))
        }
    }
}

/// Starts to connect, and returns the handle of the attempt.
pub fn connect(ctx: Ctx<'_>, address: String, port: u16) -> Result<u32> {
    concurrent::attribute(&ctx);
    let started = address.parse().map_err(|_| ErrorCode::InvalidArgument).and_then(|address| {
        let (family, address) = socket_address(SocketAddr::new(address, port));
        let socket = create_tcp_socket(family)?;
        socket.start_connect(&instance_network(), address)?;
        Ok(socket)
    });
    Ok(io::open(Handle::Connecting(started.map_err(|code| failure(&ctx, code))?)))
}

/// Once the attempt has succeeded, makes a connection with the same number, and returns its local address and port.
pub fn finish_connecting<'js>(
    ctx: Ctx<'js>,
    handle: u32,
    listener: Function<'js>,
) -> Result<Option<List<(String, u16)>>> {
    let finished = io::with(handle, |handle| match handle {
        Handle::Connecting(socket) => Some(socket.finish_connect()),
        _ => None,
    });
    if matches!(finished, Some(Err(ErrorCode::WouldBlock))) {
        return Ok(None);
    }
    let (Some(finished), Some(Handle::Connecting(socket))) = (finished, io::take(handle)) else {
        return Err(failure(&ctx, ErrorCode::InvalidState));
    };
    let streams = finished.map_err(|code| failure(&ctx, code))?;
    let (address, port) = match socket.local_address().map_err(|code| failure(&ctx, code))? {
        IpSocketAddress::Ipv4(local) => (IpAddress::Ipv4(local.address), local.port),
        IpSocketAddress::Ipv6(local) => (IpAddress::Ipv6(local.address), local.port),
    };
    connections::open(handle, socket, streams, listener);
    Ok(Some(List((ip(address).to_string(), port))))
}

fn ip(address: IpAddress) -> IpAddr {
    match address {
        IpAddress::Ipv4(octets) => <[u8; 4]>::from(octets).into(),
        IpAddress::Ipv6(segments) => <[u16; 8]>::from(segments).into(),
    }
}

fn socket_address(address: SocketAddr) -> (IpAddressFamily, IpSocketAddress) {
    let port = address.port();
    // WASI refuses an IPv4 address in its IPv6 form.
    match address.ip().to_canonical() {
        IpAddr::V4(ip) => {
            (IpAddressFamily::Ipv4, IpSocketAddress::Ipv4(Ipv4SocketAddress { port, address: ip.octets().into() }))
        }
        IpAddr::V6(ip) => {
            let address = Ipv6SocketAddress { port, address: ip.segments().into(), flow_info: 0, scope_id: 0 };
            (IpAddressFamily::Ipv6, IpSocketAddress::Ipv6(address))
        }
    }
}

fn failure(ctx: &Ctx<'_>, error: ErrorCode) -> Error {
    let code = match error {
        ErrorCode::AccessDenied => "ERR_ACCESS_DENIED",
        ErrorCode::AddressInUse | ErrorCode::AddressNotBindable => "EADDRNOTAVAIL",
        ErrorCode::ConnectionAborted => "ECONNABORTED",
        ErrorCode::ConnectionRefused => "ECONNREFUSED",
        ErrorCode::ConnectionReset => "ECONNRESET",
        ErrorCode::InvalidArgument => "EINVAL",
        ErrorCode::InvalidState => "ECANCELED",
        ErrorCode::NameUnresolvable => "ENOTFOUND",
        ErrorCode::NewSocketLimit => "EMFILE",
        ErrorCode::NotSupported => "EAFNOSUPPORT",
        ErrorCode::OutOfMemory => "ENOMEM",
        ErrorCode::PermanentResolverFailure => "EAI_FAIL",
        ErrorCode::RemoteUnreachable => "EHOSTUNREACH",
        ErrorCode::TemporaryResolverFailure => "EAI_AGAIN",
        ErrorCode::Timeout => "ETIMEDOUT",
        _ => "UNKNOWN",
    };
    throw(ctx, code, code)
}
