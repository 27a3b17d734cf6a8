//! What runs in a pod beside a user's container. The two share a volume and a network, and nothing
//! else; whatever is in the volume may have been put there by the user's code.

mod agent;
mod builder;
mod ports;
mod sidecar;
mod traffic;
mod volume;

pub use agent::{AGENT_ADDRESS, agent_routes, install_agent};
pub use builder::ContainerBuilder;
pub use sidecar::Sidecar;
