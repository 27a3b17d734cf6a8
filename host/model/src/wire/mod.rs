//! What services and the CLI send each other, other than resources: bodies, headers, faults and log lines.

mod base64_bytes;
pub(crate) mod invocation;
pub mod keys;
pub(crate) mod log_buffer;
mod messages;
pub mod queues;

pub use messages::{
    Activity, Assignment, BuildEvent, BuildOutcome, BuildRequest, Collected, Compiling, Dump,
    FUNCTION_AUTHORIZATION_HEADER, FailedRequest, Finding, INVOKED_HEADER, IdleRevision, List, Outcomes, PlatformInfo,
    RouteCounts, Traffic, Uploaded, Usage, Verdict, WatchEvent,
};
