//! Finds a caller's address, behind the proxies that the operator trusts.

use std::net::{IpAddr, SocketAddr};

use http::HeaderMap;
use ipnet::IpNet;

use crate::headers::FORWARDED_FOR;

pub(crate) struct TrustedProxies(pub Vec<IpNet>);

impl TrustedProxies {
    /// The router has put its own peer at the end of `X-Forwarded-For`. Each address before that is believed only if
    /// the one after it is trusted.
    pub fn caller(&self, headers: &HeaderMap) -> Option<IpAddr> {
        let mut caller = None;
        for address in headers.get(FORWARDED_FOR)?.as_bytes().rsplit(|byte| *byte == b',').map_while(parse) {
            caller = Some(address);
            if !self.0.iter().any(|network| network.contains(&address)) {
                break;
            }
        }
        caller
    }
}

/// Some load balancers add the port.
fn parse(text: &[u8]) -> Option<IpAddr> {
    let text = str::from_utf8(text).ok()?.trim();
    let address = text.parse().or_else(|_| text.parse().map(|socket: SocketAddr| socket.ip()));
    address.ok().map(|address| address.to_canonical())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_trusted_proxy_is_believed() {
        let proxies = TrustedProxies(vec!["10.0.0.0/8".parse().unwrap()]);
        for (chain, caller) in [
            ("192.0.2.1, 192.0.2.2", "192.0.2.2"),
            ("192.0.2.1, 192.0.2.2, 10.0.0.1", "192.0.2.2"),
            ("192.0.2.1:4000,::ffff:10.0.0.2, 10.0.0.1", "192.0.2.1"),
            ("[2001:db8::1]:4000, 10.0.0.1", "2001:db8::1"),
            ("192.0.2.1, unknown, 10.0.0.1", "10.0.0.1"),
            ("10.0.0.2, 10.0.0.1", "10.0.0.2"),
        ] {
            let headers = HeaderMap::from_iter([(FORWARDED_FOR, chain.parse().unwrap())]);
            assert_eq!(proxies.caller(&headers), caller.parse().ok(), "{chain}");
        }
    }
}
