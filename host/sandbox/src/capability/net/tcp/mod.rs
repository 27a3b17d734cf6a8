//! `wasi:sockets/tcp`, for clients. It replaces wasmtime's, which can neither turn off Nagle's algorithm nor count a
//! socket against a limit.

mod socket;
mod streams;

use std::time::Duration;

use rustix::net::sockopt;
use wasmtime::component::{Resource, ResourceTableError};
use wasmtime_wasi::p2::{
    DynInputStream, DynOutputStream, DynPollable, Network, SocketError, SocketResult, TcpSocket,
    bindings::sockets::{
        network::{ErrorCode, IpAddressFamily, IpSocketAddress},
        tcp::{self, HostTcpSocket, ShutdownType},
        tcp_create_socket,
    },
    subscribe,
};

use self::socket::{SOCKET_BYTES, Socket};
use super::Net;
use crate::capability::View;

/// A size is only a hint, so a larger one is not an error.
const MAX_SYSTEM_BUFFER_BYTES: u64 = 1 << 20;

/// Wasmtime's bindings name its own type, but the table holds a `Socket` under the same number.
type Handle = Resource<TcpSocket>;
type Streams = (Resource<DynInputStream>, Resource<DynOutputStream>);

fn ours(handle: &Handle) -> Resource<Socket> {
    Resource::new_borrow(handle.rep())
}

fn positive<T: Default + PartialEq>(value: T) -> SocketResult<T> {
    if value == T::default() { Err(ErrorCode::InvalidArgument.into()) } else { Ok(value) }
}

/// Brings a time into the range that Linux takes.
fn keep_alive_time(nanoseconds: u64) -> SocketResult<Duration> {
    Ok(Duration::from_nanos(positive(nanoseconds)?).clamp(Duration::from_secs(1), Duration::from_secs(i16::MAX as u64)))
}

impl View<'_, Net> {
    fn socket(&mut self, handle: &Handle) -> Result<&mut Socket, ResourceTableError> {
        self.core.table.get_mut(&ours(handle))
    }
}

impl tcp_create_socket::Host for View<'_, Net> {
    fn create_tcp_socket(&mut self, family: IpAddressFamily) -> SocketResult<Handle> {
        self.state.sockets.as_ref().ok_or(ErrorCode::AccessDenied)?;
        let charge = self.core.limiter.hold(SOCKET_BYTES).map_err(SocketError::trap)?;
        let socket = Socket::new(family == IpAddressFamily::Ipv6, charge)?;
        Ok(Resource::new_own(self.core.table.push(socket)?.rep()))
    }
}

impl tcp::Host for View<'_, Net> {}

impl HostTcpSocket for View<'_, Net> {
    async fn start_bind(&mut self, this: Handle, _: Resource<Network>, address: IpSocketAddress) -> SocketResult<()> {
        self.socket(&this)?.start_bind(address.into())
    }

    fn finish_bind(&mut self, this: Handle) -> SocketResult<()> {
        self.socket(&this)?.finish_bind()
    }

    fn start_connect(&mut self, this: Handle, _: Resource<Network>, address: IpSocketAddress) -> SocketResult<()> {
        let (address, sockets) = (address.into(), &mut self.state.sockets);
        let is_allowed = || sockets.as_mut().is_some_and(|sockets| sockets.may_connect(address));
        self.core.table.get_mut(&ours(&this))?.start_connect(address, is_allowed)
    }

    fn finish_connect(&mut self, this: Handle) -> SocketResult<Streams> {
        let (receiver, sender) = self.socket(&this)?.finish_connect()?;
        let (input, output): (DynInputStream, DynOutputStream) = (Box::new(receiver), Box::new(sender));
        Ok((self.core.table.push_child(input, &this)?, self.core.table.push_child(output, &this)?))
    }

    async fn start_listen(&mut self, _: Handle) -> SocketResult<()> {
        Err(ErrorCode::AccessDenied.into())
    }

    fn finish_listen(&mut self, _: Handle) -> SocketResult<()> {
        Err(ErrorCode::NotInProgress.into())
    }

    fn accept(&mut self, _: Handle) -> SocketResult<(Handle, Resource<DynInputStream>, Resource<DynOutputStream>)> {
        Err(ErrorCode::InvalidState.into())
    }

    fn is_listening(&mut self, _: Handle) -> wasmtime::Result<bool> {
        Ok(false)
    }

    fn set_listen_backlog_size(&mut self, _: Handle, value: u64) -> SocketResult<()> {
        positive(value).map(drop)
    }

    fn local_address(&mut self, this: Handle) -> SocketResult<IpSocketAddress> {
        Ok(self.socket(&this)?.local_address()?.into())
    }

    fn remote_address(&mut self, this: Handle) -> SocketResult<IpSocketAddress> {
        Ok(self.socket(&this)?.remote_address()?.into())
    }

    fn address_family(&mut self, this: Handle) -> wasmtime::Result<IpAddressFamily> {
        Ok(if self.socket(&this)?.is_ipv6 { IpAddressFamily::Ipv6 } else { IpAddressFamily::Ipv4 })
    }

    fn keep_alive_enabled(&mut self, this: Handle) -> SocketResult<bool> {
        Ok(sockopt::socket_keepalive(self.socket(&this)?.fd()?)?)
    }

    fn set_keep_alive_enabled(&mut self, this: Handle, value: bool) -> SocketResult<()> {
        Ok(sockopt::set_socket_keepalive(self.socket(&this)?.fd()?, value)?)
    }

    fn keep_alive_idle_time(&mut self, this: Handle) -> SocketResult<u64> {
        Ok(sockopt::tcp_keepidle(self.socket(&this)?.fd()?)?.as_nanos() as u64)
    }

    fn set_keep_alive_idle_time(&mut self, this: Handle, value: u64) -> SocketResult<()> {
        Ok(sockopt::set_tcp_keepidle(self.socket(&this)?.fd()?, keep_alive_time(value)?)?)
    }

    fn keep_alive_interval(&mut self, this: Handle) -> SocketResult<u64> {
        Ok(sockopt::tcp_keepintvl(self.socket(&this)?.fd()?)?.as_nanos() as u64)
    }

    fn set_keep_alive_interval(&mut self, this: Handle, value: u64) -> SocketResult<()> {
        Ok(sockopt::set_tcp_keepintvl(self.socket(&this)?.fd()?, keep_alive_time(value)?)?)
    }

    fn keep_alive_count(&mut self, this: Handle) -> SocketResult<u32> {
        Ok(sockopt::tcp_keepcnt(self.socket(&this)?.fd()?)?)
    }

    fn set_keep_alive_count(&mut self, this: Handle, value: u32) -> SocketResult<()> {
        Ok(sockopt::set_tcp_keepcnt(self.socket(&this)?.fd()?, positive(value)?.min(i8::MAX as u32))?)
    }

    fn hop_limit(&mut self, this: Handle) -> SocketResult<u8> {
        let socket = self.socket(&this)?;
        Ok(if socket.is_ipv6 {
            sockopt::ipv6_unicast_hops(socket.fd()?)?
        } else {
            sockopt::ip_ttl(socket.fd()?)? as u8
        })
    }

    fn set_hop_limit(&mut self, this: Handle, value: u8) -> SocketResult<()> {
        let (socket, value) = (self.socket(&this)?, positive(value)?);
        match socket.is_ipv6 {
            true => Ok(sockopt::set_ipv6_unicast_hops(socket.fd()?, Some(value))?),
            false => Ok(sockopt::set_ip_ttl(socket.fd()?, value.into())?),
        }
    }

    fn receive_buffer_size(&mut self, this: Handle) -> SocketResult<u64> {
        Ok(sockopt::socket_recv_buffer_size(self.socket(&this)?.fd()?)? as u64)
    }

    fn set_receive_buffer_size(&mut self, this: Handle, value: u64) -> SocketResult<()> {
        Ok(sockopt::set_socket_recv_buffer_size(
            self.socket(&this)?.fd()?,
            positive(value)?.min(MAX_SYSTEM_BUFFER_BYTES) as usize,
        )?)
    }

    fn send_buffer_size(&mut self, this: Handle) -> SocketResult<u64> {
        Ok(sockopt::socket_send_buffer_size(self.socket(&this)?.fd()?)? as u64)
    }

    fn set_send_buffer_size(&mut self, this: Handle, value: u64) -> SocketResult<()> {
        Ok(sockopt::set_socket_send_buffer_size(
            self.socket(&this)?.fd()?,
            positive(value)?.min(MAX_SYSTEM_BUFFER_BYTES) as usize,
        )?)
    }

    fn subscribe(&mut self, this: Handle) -> wasmtime::Result<Resource<DynPollable>> {
        subscribe(&mut self.core.table, ours(&this))
    }

    fn shutdown(&mut self, this: Handle, direction: ShutdownType) -> SocketResult<()> {
        let link = self.socket(&this)?.link()?;
        if direction != ShutdownType::Send {
            link.shut_receiving();
        }
        if direction != ShutdownType::Receive {
            link.shut_sending();
        }
        Ok(())
    }

    fn drop(&mut self, this: Handle) -> wasmtime::Result<()> {
        self.core.table.delete(Resource::<Socket>::new_own(this.rep()))?;
        Ok(())
    }
}
