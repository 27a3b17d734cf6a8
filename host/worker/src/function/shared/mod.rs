//! Shared instances, which serve many requests at once and hold WebSockets.
//!
//! Each runs its guest on a task of its own. A request's task places an `Exchange` in an instance's inbox, and then watches
//! over it. Locks are taken in the order: pool, inbox, exchange, events.

mod call;
mod events;
mod exchange;
mod finished;
mod frames;
mod inbox;
mod instance;
mod load;
mod outbox;
mod placement;
mod pool;
mod tunnel;

pub use call::Handshake;
pub use pool::SharedPool;
