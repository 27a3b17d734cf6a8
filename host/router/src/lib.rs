//! Sends each request to its function. A request from outside reads one snapshot of an in-memory table, and takes
//! no global lock.
//!
//! A request enters through one of the `triggers`. `resolve` finds its route or its function. `admit` applies the
//! route's `policy`. `forward` then calls the function, or has `queueing` store the call.

mod activity;
mod admit;
mod forward;
mod headers;
mod metrics;
mod policy;
mod queueing;
mod refusal;
mod request;
mod resolve;
mod router;
mod sync;
mod table;
mod tally;
mod triggers;

pub use router::{Router, RouterSettings};
