//! The host names by which a function reaches its state, and the other functions in its namespace.

use crate::value::name::Name;

/// Counts the chain of function calls that led to a request. External callers cannot set it.
pub const CALL_DEPTH_HEADER: &str = "x-fission-call-depth";
pub const MAX_CALL_DEPTH: u8 = 8;

/// Where a WASI function finds the state API.
pub const STATE_URL: &str = "http://state.fission";

const STATE_NAME: &str = "state.fission";
const FUNCTION_SUFFIX: &str = ".function.internal";
const ROUTER_NAMES: [&str; 2] = ["router.fission", "router-internal.fission"];
const CLUSTER_SUFFIXES: [&str; 4] = ["", ".svc", ".svc.cluster", ".svc.cluster.local"];

#[derive(Debug, PartialEq)]
pub enum InternalHost {
    Function(Name),
    /// The router, which serves the namespace's routes.
    Router,
    State,
}

impl InternalHost {
    pub fn of(host: &str) -> Option<Self> {
        let host = host.trim_end_matches('.').to_ascii_lowercase();
        if let Some(name) = host.strip_suffix(FUNCTION_SUFFIX) {
            return name.parse().ok().map(Self::Function);
        }
        if host == STATE_NAME {
            return Some(Self::State);
        }
        let mut endings = ROUTER_NAMES.iter().filter_map(|name| host.strip_prefix(name));
        endings.any(|ending| CLUSTER_SUFFIXES.contains(&ending)).then_some(Self::Router)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_exact_names_are_internal() {
        assert_eq!(InternalHost::of("Cart.function.internal."), Some(InternalHost::Function("cart".parse().unwrap())));
        assert_eq!(InternalHost::of("router.fission.svc.cluster.local"), Some(InternalHost::Router));
        for other in ["a.b.function.internal", "function.internal", "router.fission.io", "xrouter.fission"] {
            assert_eq!(InternalHost::of(other), None, "{other}");
        }
    }
}
