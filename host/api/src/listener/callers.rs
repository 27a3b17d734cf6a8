//! Limits the connections that one caller has to a port.

use std::{
    collections::{HashMap, hash_map::Entry},
    net::IpAddr,
    sync::Arc,
};

use parking_lot::Mutex;
use scission_model::caller_network;

use crate::throttle::Throttle;

pub(super) struct Callers {
    limit: usize,
    /// Only callers that have a connection are listed.
    connections: Mutex<HashMap<IpAddr, usize>>,
    warnings: Throttle,
}

/// Counts one connection against its caller, until it is dropped.
pub(super) struct CallerSlot {
    callers: Arc<Callers>,
    network: IpAddr,
}

impl Callers {
    pub fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self { limit, connections: Mutex::default(), warnings: Throttle::default() })
    }

    /// Returns `None` if the caller is at the limit.
    pub fn admit(self: &Arc<Self>, address: IpAddr) -> Option<CallerSlot> {
        let (network, limit) = (caller_network(address), self.limit);
        let mut connections = self.connections.lock();
        let count = connections.entry(network).or_default();
        if *count < limit {
            *count += 1;
            return Some(CallerSlot { callers: self.clone(), network });
        }
        drop(connections);
        if self.warnings.allows() {
            tracing::warn!(
                "{network} has {limit} connections, so its new ones are closed; the limit is --max-connections-per-address"
            );
        }
        None
    }
}

impl Drop for CallerSlot {
    fn drop(&mut self) {
        if let Entry::Occupied(mut count) = self.callers.connections.lock().entry(self.network) {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ipv6_network_shares_one_limit_and_is_forgotten_with_its_last_connection() {
        let callers = Callers::new(2);
        let admit = |address: &str| callers.admit(address.parse().unwrap());
        let slots = ["2001:db8::1", "2001:db8::2", "2001:db8::3", "2001:db8:0:1::1"].map(admit);
        assert_eq!(slots.each_ref().map(Option::is_some), [true, true, false, true]);
        drop(slots);
        assert!(callers.connections.lock().is_empty());
    }
}
