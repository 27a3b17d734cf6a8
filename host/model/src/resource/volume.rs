//! Directories that outlast a function's instances.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    resource::configuration::check_directories,
    value::name::Name,
};

/// The directory in which a worker's pod mounts each PersistentVolumeClaim, under the claim's name.
pub const POD_VOLUMES_PATH: &str = "/volumes";
const RESERVED: [&str; 5] = ["userfunc", "env", "tmp", "secrets", "configs"];
/// Volumes are limited because each one takes a file descriptor in every instance.
const MAX_VOLUMES: usize = 8;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Volume {
    /// The name of a PersistentVolumeClaim or, on a single-process server, of a directory that the operator offers.
    pub name: Name,
    pub mount_path: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub read_only: bool,
}

impl Volume {
    pub(crate) fn validate_all(volumes: &[Self]) -> Result<()> {
        if volumes.len() > MAX_VOLUMES {
            return Err(Error::invalid(format_args!("volumes may have at most {MAX_VOLUMES} entries")));
        }
        let mut paths = RESERVED.map(String::from).to_vec();
        for (index, Self { name, mount_path, .. }) in volumes.iter().enumerate() {
            if volumes[..index].iter().any(|other| other.name == *name) {
                return Err(Error::invalid(format_args!("volumes: {name} is listed twice; mount it once")));
            }
            let relative = || Error::invalid(format_args!("volumes: the mount path {mount_path:?} must start with /"));
            paths.push(mount_path.strip_prefix('/').ok_or_else(relative)?.into());
        }
        check_directories("volumes", &paths)
    }
}
