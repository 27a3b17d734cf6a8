//! What runs in a pod beside a user's container. The two share a volume and a network, and nothing
//! else; whatever is in the volume may have been put there by the user's code.

mod agent;
mod builder;
mod ports;
mod sidecar;
mod traffic;

pub use agent::{AGENT_ADDRESS, agent_routes, install_agent};
pub use builder::ContainerBuilder;
use rustix::{fs::Mode, process::umask};
pub use sidecar::Sidecar;

/// Fission's paths for the shared volume, in a function's pod and in a builder's.
const FUNCTION_VOLUME: &str = "/userfunc";
const BUILD_VOLUME: &str = "/packages";

/// The container may run as any user, and may need to write in the directories that we make.
fn share_new_directories() {
    umask(Mode::empty());
}
