//! Which destinations a function may reach. These are only the rules: the sandbox resolves names and connects.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
    str::FromStr,
};

use crate::error::{Error, Result};

const INSIDE_DOMAINS: [&str; 9] =
    ["arpa", "corp", "home", "internal", "lan", "local", "localdomain", "localhost", "svc"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AllowedHost {
    pattern: HostPattern,
    port: Option<u16>,
    is_public_only: bool,
}

impl AllowedHost {
    /// Restricts this host to public addresses, for a namespace that the operator bars from private ones.
    pub fn public_only(self) -> Self {
        Self { is_public_only: true, ..self }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum HostPattern {
    Any,
    /// A domain suffix, including its leading dot.
    Suffix(String),
    Exact(String),
}

/// What a list of allowed hosts says about one destination.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grant {
    Nothing,
    /// Only public addresses are allowed, because a wildcard matched or the namespace is barred from private ones.
    PublicAddresses,
    /// The host was named exactly, so it may resolve to any address, even a private one.
    AllAddresses,
}

impl Grant {
    pub fn find(allowed: &[AllowedHost], host: &str, port: u16) -> Self {
        Self::among(allowed.iter().filter(|allowed| allowed.port.is_none_or(|only| only == port)), host)
    }

    pub fn on_any_port(allowed: &[AllowedHost], host: &str) -> Self {
        Self::among(allowed.iter(), host)
    }

    /// Whether the operator bars these hosts' namespace from private addresses.
    pub fn is_confined(allowed: &[AllowedHost]) -> bool {
        allowed.iter().any(|allowed| allowed.is_public_only)
    }

    /// Returns advice on how to allow a connection that was refused.
    pub fn advice(allowed: &[AllowedHost], host: &str, port: &str) -> String {
        let is_confined = Self::is_confined(allowed);
        let caveat = if is_confined { ", and for a private address ask the operator for --private-hosts" } else { "" };
        format!("grant it with --allow-host {host}:{port}{caveat}")
    }

    fn among<'a>(allowed: impl Iterator<Item = &'a AllowedHost>, host: &str) -> Self {
        let host = canonical(host);
        let grant = |allowed: &AllowedHost| match &allowed.pattern {
            HostPattern::Any => Self::PublicAddresses,
            HostPattern::Suffix(suffix) if host.ends_with(suffix) => Self::PublicAddresses,
            HostPattern::Exact(exact) if host == *exact && allowed.is_public_only => Self::PublicAddresses,
            HostPattern::Exact(exact) if host == *exact => Self::AllAddresses,
            _ => Self::Nothing,
        };
        allowed.map(grant).max().unwrap_or(Self::Nothing)
    }

    pub fn permits(self, address: IpAddr) -> bool {
        match self {
            Self::Nothing => false,
            Self::PublicAddresses => is_public(address),
            Self::AllAddresses => true,
        }
    }
}

impl FromStr for AllowedHost {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let bad = || {
            Error::invalid(format_args!(
                "{text:?} is not an allowed host; write HOST, HOST:PORT, *.example.com or '*', with no scheme or path"
            ))
        };
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if !host.contains(':') || host.ends_with(']') => {
                (host, Some(port.parse().map_err(|_| bad())?))
            }
            _ => (text, None),
        };
        let any = host == "*";
        let host = canonical(host);
        let is_name = |name: &str| {
            name.split('.').all(|label| {
                !label.is_empty() && label.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b))
            })
        };
        let pattern = match host.strip_prefix("*.") {
            _ if any => HostPattern::Any,
            Some(domain) if is_name(domain) => HostPattern::Suffix(format!(".{domain}")),
            None if is_name(&host) || host.parse::<IpAddr>().is_ok() => HostPattern::Exact(host),
            _ => return Err(bad()),
        };
        Ok(Self { pattern, port, is_public_only: false })
    }
}

/// Whether a host is a private address, or has the form of a name that only a private network resolves.
pub fn looks_private(host: &str) -> bool {
    let host = canonical(host);
    match (host.parse(), host.rsplit_once('.')) {
        (Ok(address), _) => !is_public(address),
        (_, Some((_, top))) => !top.starts_with(char::is_alphabetic) || INSIDE_DOMAINS.contains(&top),
        (_, None) => true,
    }
}

fn canonical(host: &str) -> String {
    match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => address.to_string(),
        Err(_) => host.trim_end_matches('.').to_ascii_lowercase(),
    }
}

fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let special = matches!(
        address.octets(),
        [0, ..] | [100, 64..=127, ..] | [192, 0, 0, _] | [198, 18..=19, ..] | [224..=255, ..]
    );
    !(special || address.is_private() || address.is_loopback() || address.is_link_local() || address.is_documentation())
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // NAT64 carries an IPv4 address.
        [0x64, 0xff9b, 0, 0, 0, 0, ..] => is_public_v4(Ipv4Addr::from_bits(address.to_bits() as u32)),
        // These ranges are for protocol assignments (such as Teredo), documentation and 6to4.
        [0x2001, 0..0x200 | 0xdb8, ..] | [0x2002, ..] => false,
        [first, ..] => (0x2000..0x3fff).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grant(allowed: &[&str], host: &str, port: u16) -> Grant {
        let allowed: Vec<_> = allowed.iter().map(|text| text.parse().unwrap()).collect();
        Grant::find(&allowed, host, port)
    }

    #[test]
    fn hosts_ports_and_wildcards_match() {
        assert_eq!(grant(&[], "a.example", 80), Grant::Nothing);
        assert_eq!(grant(&["A.example"], "a.example.", 80), Grant::AllAddresses);
        assert_eq!(grant(&["a.example:443"], "a.example", 80), Grant::Nothing);
        assert_eq!(grant(&["*.example"], "a.b.example", 80), Grant::PublicAddresses);
        assert_eq!(grant(&["*.example"], "badexample", 80), Grant::Nothing);
        assert_eq!(grant(&["*", "[::1]:80"], "[0::1]", 80), Grant::AllAddresses);
    }

    #[test]
    fn wildcards_reach_public_addresses_only() {
        let permits = |address: &str| Grant::PublicAddresses.permits(address.parse().unwrap());
        for address in [
            "127.0.0.1",
            "10.1.2.3",
            "172.16.0.1",
            "192.168.1.1",
            "169.254.169.254",
            "100.64.0.1",
            "0.0.0.0",
            "255.255.255.255",
            "::1",
            "::",
            "fe80::1",
            "fd00::1",
            "::ffff:10.0.0.1",
            "64:ff9b::a00:1",
            "2002:a00:1::",
        ] {
            assert!(!permits(address), "{address}");
        }
        for address in ["93.184.216.34", "2606:4700::1"] {
            assert!(permits(address), "{address}");
        }
    }

    #[test]
    fn urls_and_odd_wildcards_are_refused() {
        for text in ["", "https://a.example", "a.example/x", "a*.example", "a.example:http", "*."] {
            assert!(text.parse::<AllowedHost>().is_err(), "{text}");
        }
    }
}
