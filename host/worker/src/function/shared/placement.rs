//! Which shared instance gets a request. Requests that meet in one instance share its state and its connections, so the
//! oldest is filled first, and others are used only for room or for more cores.

/// One instance, as it would be without the request that is being placed.
#[derive(Clone, Copy, Default)]
pub struct Standing {
    /// False if it is draining, short of memory, or has not come back for events for a long time.
    pub is_available: bool,
    pub has_request_slot: bool,
    pub has_connection_slot: bool,
    /// Whether it has lately taken a request, and so may soon have a slot.
    pub is_advancing: bool,
    pub has_connections: bool,
    pub is_computing: bool,
    pub requests: usize,
    /// Whether the request is waiting in this instance's inbox.
    pub is_current: bool,
}

/// Returns an index, or `None` if a new instance should start. A request `is_new` until it has waited in an inbox.
pub fn choose(instances: &[Standing], is_handshake: bool, is_new: bool, cores: usize) -> Option<usize> {
    let available = || instances.iter().enumerate().filter(|(_, instance)| instance.is_available);
    let first = |is_fit: &dyn Fn(&Standing) -> bool| available().find(|(_, one)| is_fit(one)).map(|(index, _)| index);
    if is_handshake {
        let fits = |one: &Standing| one.has_connection_slot && (one.has_request_slot || one.is_advancing);
        return first(&|one| one.has_connections && fits(one)).or_else(|| first(&fits));
    }
    let is_worth_waiting_for = |one: &Standing| one.has_connections && (one.has_request_slot || is_new);
    // An instance that has just answered a client may still be busy when that client's next request comes.
    let is_free = |one: &Standing| one.has_request_slot && (!one.is_computing || (one.requests == 0 && is_new));
    first(&is_worth_waiting_for).or_else(|| first(&is_free)).or_else(|| {
        let has_spare_core = instances.iter().filter(|one| one.is_computing).count() < cores;
        let open = available().filter(|(_, one)| one.has_request_slot && !has_spare_core);
        open.min_by_key(|(_, one)| (!one.is_current, one.requests)).map(|(index, _)| index)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const WAITING: Standing = Standing {
        is_available: true,
        has_request_slot: true,
        has_connection_slot: true,
        is_advancing: false,
        has_connections: false,
        is_computing: false,
        requests: 5,
        is_current: false,
    };
    const FULL: Standing = Standing { has_request_slot: false, ..WAITING };
    const COMPUTING: Standing = Standing { is_computing: true, ..WAITING };

    #[test]
    fn the_oldest_instance_that_waits_is_filled_first() {
        assert_eq!(choose(&[FULL, Standing::default(), WAITING, WAITING], false, true, 2), Some(2));
        assert_eq!(choose(&[FULL, FULL], false, true, 2), None);
    }

    #[test]
    fn computing_spreads_over_the_cores_and_no_further() {
        assert_eq!(choose(&[COMPUTING, WAITING], false, true, 2), Some(1));
        assert_eq!(choose(&[COMPUTING], false, true, 2), None);
        let lighter = Standing { requests: 2, ..COMPUTING };
        assert_eq!(choose(&[COMPUTING, lighter], false, true, 2), Some(1));
        assert_eq!(choose(&[Standing { is_current: true, ..COMPUTING }, lighter], false, false, 2), Some(0));
    }

    #[test]
    fn a_request_waits_once_for_an_instance_that_has_just_answered() {
        let finishing = [Standing { requests: 0, ..COMPUTING }];
        assert_eq!([true, false].map(|is_new| choose(&finishing, false, is_new, 2)), [Some(0), None]);
    }

    #[test]
    fn requests_and_handshakes_go_where_the_connections_are() {
        let chat = Standing { has_connections: true, ..COMPUTING };
        for is_handshake in [false, true] {
            assert_eq!(choose(&[WAITING, chat], is_handshake, false, 2), Some(1));
        }
        assert_eq!(choose(&[WAITING, Standing { has_connection_slot: false, ..chat }], true, true, 2), Some(0));
    }

    #[test]
    fn a_handshake_waits_its_turn_for_as_long_as_the_instance_advances() {
        assert_eq!(choose(&[Standing { is_advancing: true, ..FULL }], true, false, 2), Some(0));
        assert_eq!(choose(&[FULL], true, false, 2), None);
    }
}
