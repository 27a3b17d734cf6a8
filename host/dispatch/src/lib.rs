//! Delivers asynchronous calls, and the messages of topics and brokers, at least once.
//!
//! `pump` leases each queue's messages as they fall due, and as `slots` allow. `attempt` calls the function through a
//! router. `calls` or `messages` judges the answer, and the verdict is stored together with its follow-up. `triggers`
//! keeps each trigger subscribed to its topic, or connected to its broker, whose messages go through `consumer`.

mod attempt;
mod brokers;
mod calls;
mod consumer;
mod dispatcher;
mod messages;
mod pump;
mod run;
mod slots;
mod triggers;

pub use dispatcher::Dispatcher;
