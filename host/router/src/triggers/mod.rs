//! The ways in which a request enters the router: its public port, its internal API, and timers.
//! Each of them ends in `Router::answer`.

mod internal;
mod listen;
mod timers;
