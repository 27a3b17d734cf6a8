//! Which ports the container listens on. The pod has one network, so the kernel's own table tells,
//! and no connection need be made.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    time::Duration,
};

use scission_model::{INTERNAL_CALL_PORT, PLATFORM_PORT};
use tokio::time::{Instant, sleep};

const POLL: Duration = Duration::from_millis(10);
const LISTEN_STATE: &str = "0A";

/// The addresses in a table such as /proc/net/tcp, as this pod reaches them.
fn listeners(table: &str) -> impl Iterator<Item = SocketAddr> {
    table.lines().filter_map(|line| {
        let mut fields = line.split_whitespace();
        let ((address, port), state) = (fields.nth(1)?.split_once(':')?, fields.nth(1)?);
        // The kernel prints each 32-bit word as a number in this machine's byte order.
        let bytes = hex::decode(address).ok().filter(|_| state == LISTEN_STATE)?;
        let bytes: Vec<_> =
            bytes.as_chunks().0.iter().flat_map(|word| u32::from_be_bytes(*word).to_ne_bytes()).collect();
        let address = match <[u8; 4]>::try_from(&*bytes) {
            Ok([0, 0, 0, 0]) => Ipv4Addr::LOCALHOST.into(),
            Ok(four) => IpAddr::from(four),
            Err(_) if bytes == [0; 16] => Ipv6Addr::LOCALHOST.into(),
            Err(_) => IpAddr::from(<[u8; 16]>::try_from(bytes).ok()?).to_canonical(),
        };
        Some(SocketAddr::new(address, u16::from_str_radix(port, 16).ok()?))
    })
}

/// Returns the authority once the port is open. If only other ports have been open for `grace`, fails with those.
pub(super) async fn await_port(port: u16, grace: Duration) -> Result<String, Vec<u16>> {
    let mut others_since = None;
    loop {
        let tables = ["/proc/net/tcp", "/proc/net/tcp6"].map(|path| std::fs::read_to_string(path).unwrap_or_default());
        let all: Vec<_> = tables.iter().flat_map(|table| listeners(table)).collect();
        if let Some(address) = all.iter().find(|address| address.port() == port) {
            // With IPv6 switched off there is no ::1, though a server may listen on `::` for both versions.
            let is_reached = address.ip() != Ipv6Addr::LOCALHOST || std::net::UdpSocket::bind("[::1]:0").is_ok();
            return Ok(if is_reached { address.to_string() } else { format!("127.0.0.1:{port}") });
        }
        let mut others: Vec<_> = all
            .iter()
            .map(SocketAddr::port)
            .filter(|other| ![PLATFORM_PORT, INTERNAL_CALL_PORT].contains(other))
            .collect();
        others_since = (!others.is_empty()).then(|| others_since.unwrap_or_else(Instant::now));
        if others_since.is_some_and(|since| since.elapsed() > grace) {
            others.sort_unstable();
            others.dedup();
            return Err(others);
        }
        sleep(POLL).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kernels_table_shows_a_listener_and_not_its_clients() {
        for address in ["127.0.0.1:0", "0.0.0.0:0"] {
            let listener = std::net::TcpListener::bind(address).unwrap();
            let expected = SocketAddr::from((Ipv4Addr::LOCALHOST, listener.local_addr().unwrap().port()));
            let client = std::net::TcpStream::connect(expected).unwrap();
            let found: Vec<_> = listeners(&std::fs::read_to_string("/proc/net/tcp").unwrap()).collect();
            assert!(found.contains(&expected) && !found.contains(&client.local_addr().unwrap()), "{found:?}");
        }
    }
}
