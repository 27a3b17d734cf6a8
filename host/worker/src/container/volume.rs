//! The volume that a user's container shares with ours.

use rustix::{fs::Mode, process::umask};

/// Fission's paths for the shared volume, in a function's pod and in a builder's.
pub const FUNCTION_VOLUME: &str = "/userfunc";
pub const BUILD_VOLUME: &str = "/packages";

/// The container may run as any user, and may need to write in the directories that we make.
pub fn share_new_directories() {
    umask(Mode::empty());
}
