//! How a request reaches its server. The host resolves the name, filters the addresses, and connects to one that
//! passed, so a name cannot resolve to another address between the check and the connection.
//! Only the URL decides where a request goes; its `Host` header never does.

use std::net::SocketAddr;

use http::{Uri, request::Parts};
use scission_model::{AllowedHost, Grant, InternalHost};
use wasmtime_wasi_http::Error;

use super::{
    super::{
        connect::{Failure, Stream, dial, resolve},
        proxy::{self, Proxy},
    },
    Egress,
};

pub(super) enum Path {
    Direct(Vec<SocketAddr>),
    /// The proxy opens a tunnel to this `HOST:PORT`.
    Tunnel(Proxy, String),
    /// The proxy is given the request itself.
    Forward(Proxy),
}

pub(super) enum NoPath {
    NotGranted,
    Unresolved(Failure),
    Private,
    /// The request needs the proxy, which might reach a private address.
    NotKnownPublic,
}

impl Path {
    /// Checks the grant, and chooses between a direct connection and the operator's proxy.
    pub async fn find(allowed: &[AllowedHost], head: &Parts, host: &str, port: u16) -> Result<Self, NoPath> {
        let grant = Grant::find(allowed, host, port);
        if grant == Grant::Nothing {
            return Err(NoPath::NotGranted);
        }
        let Some(proxy) = Proxy::for_url(&head.uri) else {
            let mut found = resolve(host, port).await.map_err(NoPath::Unresolved)?;
            found.retain(|address| grant.permits(address.ip()));
            return if found.is_empty() { Err(NoPath::Private) } else { Ok(Self::Direct(found)) };
        };
        // A grant of every address needs no lookup, which matters where only the proxy can resolve outside names.
        let found = match grant {
            Grant::AllAddresses => Vec::new(),
            _ => resolve(host, port).await.unwrap_or_default(),
        };
        let is_confined = Grant::is_confined(allowed);
        if !proxy::may_name(grant, host, &found) || (is_confined && found.is_empty()) {
            return Err(NoPath::NotKnownPublic);
        }
        // The proxy's own lookup could give another answer, which must not help a namespace past the operator's bar.
        let pinned = found.iter().min_by_key(|address| address.is_ipv6()).filter(|_| is_confined);
        Ok(match pinned {
            Some(address) => Self::Tunnel(proxy, address.to_string()),
            None if proxy::can_forward(head, host, port) => Self::Forward(proxy),
            None => Self::Tunnel(proxy, format!("{host}:{port}")),
        })
    }

    /// Also returns the proxy, if it is to be given the request.
    pub async fn open(self) -> Result<(Stream, Option<Proxy>), Failure> {
        Ok(match self {
            Self::Direct(addresses) => (dial(&addresses).await?, None),
            Self::Tunnel(proxy, target) => (proxy.tunnel(&target).await?, None),
            Self::Forward(proxy) => (proxy.connect().await?, Some(proxy)),
        })
    }
}

/// Whether a socket would reach the same server as a request does.
pub(in crate::capability::net) fn is_direct(url: &Uri) -> bool {
    url.host().and_then(InternalHost::of).is_none() && Proxy::for_url(url).is_none()
}

impl Egress {
    /// Finds the path for a guest's request, or says in its log why there is none.
    pub(super) async fn find_path(
        &self,
        allowed: &[AllowedHost],
        head: &Parts,
        host: &str,
        port: u16,
    ) -> Result<Path, Error> {
        Path::find(allowed, head, host, port).await.map_err(|no_path| {
            let (why, error) = match no_path {
                NoPath::Unresolved(failure) => return self.report(host, failure),
                NoPath::NotGranted => ("", Error::HttpRequestDenied),
                NoPath::Private => {
                    (", as it has no public address, and wildcards match no others", Error::DestinationIpProhibited)
                }
                NoPath::NotKnownPublic => (
                    ", as this server cannot tell that the proxy would reach only public addresses",
                    Error::DestinationIpProhibited,
                ),
            };
            let fix = Grant::advice(allowed, host, &port.to_string());
            self.refuse(format!("a request to {host} was refused{why}; {fix}"), error)
        })
    }
}
