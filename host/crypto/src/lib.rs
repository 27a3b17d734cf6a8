//! Public keys, certificates and ciphers, for guests.

mod chain;

pub use chain::{Chain, ChainFault};
