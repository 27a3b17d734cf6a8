//! Which addresses count as one caller.

use std::net::{IpAddr, Ipv6Addr};

/// An IPv4 address stands for itself, also in the IPv6 form in which a dual-stack socket reports it. Any other IPv6
/// address stands for its /64, because a subscriber may choose freely within that.
pub fn caller_network(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() & (u128::MAX << 64)).into(),
        address => address,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_caller_is_an_ipv4_address_or_an_ipv6_network() {
        for (address, network) in [
            ("192.0.2.7", "192.0.2.7"),
            ("::ffff:192.0.2.7", "192.0.2.7"),
            ("2001:db8:1:2:a:b:c:d", "2001:db8:1:2::"),
            ("2001:db8:1:3::1", "2001:db8:1:3::"),
        ] {
            assert_eq!(caller_network(address.parse().unwrap()).to_string(), network);
        }
    }
}
