//! The store of keys, queues and topics. It has two engines: a file, and PostgreSQL. On Kubernetes, other pods reach it
//! through `remote`.

mod dump;
mod embedded;
mod engine;
mod postgres;
mod remote;
mod rules;
#[cfg(test)]
mod tests;

pub use dump::{DUMP_VERSION, Record};
pub use embedded::Embedded;
pub use engine::{Engine, FollowUp, Lease, Leased, Queue, Settlement, Verdict, Wake};
pub use postgres::Postgres;
pub use remote::{RemoteState, routes};
pub use rules::{Limits, accepted, new_id, now, settle};
