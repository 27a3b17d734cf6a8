//! A client's TCP socket, through the states that `wasi:sockets` gives it.
//!
//! wasi-libc aborts on `InvalidState`, so only a call out of order may give that, never what the network did.

use std::{
    net::{IpAddr, SocketAddr},
    os::fd::{AsFd, BorrowedFd, OwnedFd},
    sync::Arc,
};

use rustix::{io::Errno, net::sockopt};
use tokio::net::{TcpSocket, TcpStream};
use wasmtime_wasi::p2::{Pollable, SocketResult, bindings::sockets::network::ErrorCode};

use super::streams::{Link, READ_BYTES, Receiver, Sender, WRITE_BYTES};
use crate::limits::Charge;

/// What a socket counts against the memory limit.
pub(super) const SOCKET_BYTES: usize = READ_BYTES + WRITE_BYTES;

enum State {
    Unconnected {
        fd: OwnedFd,
        is_bound: bool,
        is_binding: bool,
    },
    Connecting(Arc<Link>, Receiver),
    /// A connect has failed, and the guest has not yet asked.
    Failed(ErrorCode),
    Connected(Arc<Link>),
    Closed,
}

pub(super) struct Socket {
    state: State,
    pub is_ipv6: bool,
    _charge: Charge,
}

impl Socket {
    pub fn new(is_ipv6: bool, charge: Charge) -> SocketResult<Self> {
        let socket = if is_ipv6 { TcpSocket::new_v6() } else { TcpSocket::new_v4() }?;
        // WASI cannot ask for this. Without it, a client that writes twice before it reads waits 40 ms for each answer.
        socket.set_nodelay(true)?;
        if is_ipv6 {
            sockopt::set_ipv6_v6only(&socket, true)?;
        }
        let fd = socket.as_fd().try_clone_to_owned()?;
        Ok(Self { state: State::Unconnected { fd, is_bound: false, is_binding: false }, is_ipv6, _charge: charge })
    }

    pub fn fd(&self) -> SocketResult<BorrowedFd<'_>> {
        match &self.state {
            State::Unconnected { fd, .. } => Ok(fd.as_fd()),
            State::Connecting(link, _) | State::Connected(link) => Ok(link.stream().as_fd()),
            State::Failed(_) | State::Closed => Err(ErrorCode::ConnectionAborted.into()),
        }
    }

    /// Only the bind that connecting would make is allowed: to any address and any port.
    pub fn start_bind(&mut self, address: SocketAddr) -> SocketResult<()> {
        let State::Unconnected { fd, is_bound: is_bound @ false, is_binding } = &mut self.state else {
            return Err(ErrorCode::InvalidState.into());
        };
        if !address.ip().is_unspecified() || address.port() != 0 {
            return Err(ErrorCode::AccessDenied.into());
        }
        rustix::net::bind(fd, &address)?;
        (*is_bound, *is_binding) = (true, true);
        Ok(())
    }

    pub fn finish_bind(&mut self) -> SocketResult<()> {
        let State::Unconnected { is_binding: is_binding @ true, .. } = &mut self.state else {
            return Err(ErrorCode::NotInProgress.into());
        };
        *is_binding = false;
        Ok(())
    }

    pub fn start_connect(&mut self, address: SocketAddr, is_allowed: impl FnOnce() -> bool) -> SocketResult<()> {
        let is_valid = address.is_ipv6() == self.is_ipv6 && names_one_peer(address);
        self.state = match std::mem::replace(&mut self.state, State::Closed) {
            State::Unconnected { .. } if !is_valid => State::Failed(ErrorCode::InvalidArgument),
            State::Unconnected { .. } if !is_allowed() => State::Failed(ErrorCode::AccessDenied),
            State::Unconnected { fd, .. } => match rustix::net::connect(&fd, &address) {
                Ok(()) | Err(Errno::INPROGRESS) => {
                    let (link, receiver) = Link::new(TcpStream::from_std(fd.into())?);
                    State::Connecting(link, receiver)
                }
                Err(error) => State::Failed(error.into()),
            },
            other => {
                self.state = other;
                return Err(ErrorCode::InvalidState.into());
            }
        };
        Ok(())
    }

    pub fn finish_connect(&mut self) -> SocketResult<(Receiver, Sender)> {
        let (state, outcome) = match std::mem::replace(&mut self.state, State::Closed) {
            State::Failed(code) => (State::Closed, Err(code)),
            State::Connecting(link, receiver) => match link.stream().take_error()? {
                Some(error) => (State::Closed, Err(error.into())),
                None if link.stream().peer_addr().is_err() => {
                    (State::Connecting(link, receiver), Err(ErrorCode::WouldBlock))
                }
                None => (State::Connected(link.clone()), Ok((receiver, Sender::new(link)))),
            },
            other => (other, Err(ErrorCode::NotInProgress)),
        };
        self.state = state;
        Ok(outcome?)
    }

    pub fn local_address(&self) -> SocketResult<SocketAddr> {
        if matches!(self.state, State::Unconnected { is_bound: false, .. }) {
            return Err(ErrorCode::InvalidState.into());
        }
        Ok(rustix::net::getsockname(self.fd()?)?.try_into()?)
    }

    pub fn remote_address(&self) -> SocketResult<SocketAddr> {
        // The system forgets the peer once the connection is over.
        Ok(self.link()?.stream().peer_addr().map_err(|_| ErrorCode::ConnectionReset)?)
    }

    pub fn link(&self) -> SocketResult<&Link> {
        match &self.state {
            State::Connected(link) => Ok(link),
            _ => Err(ErrorCode::InvalidState.into()),
        }
    }
}

#[async_trait::async_trait]
impl Pollable for Socket {
    async fn ready(&mut self) {
        if let State::Connecting(link, _) = &self.state {
            let _ = link.stream().writable().await;
        }
    }
}

/// WASI refuses the others, and also an IPv4 address that is written as an IPv6 one.
fn names_one_peer(address: SocketAddr) -> bool {
    let is_odd = match address.ip() {
        IpAddr::V4(ip) => ip.is_broadcast(),
        IpAddr::V6(ip) => !ip.is_loopback() && ip.to_ipv4().is_some(),
    };
    !(is_odd || address.ip().is_unspecified() || address.ip().is_multicast() || address.port() == 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_must_name_one_peer_plainly() {
        let is_peer = |text: &str| names_one_peer(text.parse().unwrap());
        assert!(["192.0.2.1:1", "[2001:db8::1]:1", "[::1]:1"].into_iter().all(is_peer));
        for odd in ["0.0.0.0:1", "[::]:1", "192.0.2.1:0", "224.0.0.1:1", "255.255.255.255:1", "[::ffff:192.0.2.1]:1"] {
            assert!(!is_peer(odd), "{odd}");
        }
    }
}
