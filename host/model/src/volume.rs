//! Directories that outlast a function's instances.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, Name, Result, configuration::check_directories};

/// Where a worker's pod has each claim, under its name.
pub const POD_VOLUMES_PATH: &str = "/volumes";
const RESERVED: [&str; 5] = ["userfunc", "env", "tmp", "secrets", "configs"];
/// Each is a descriptor in every instance.
const MAX_VOLUMES: usize = 8;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Volume {
    /// A PersistentVolumeClaim, or in one process a directory that the operator has given this name.
    pub name: Name,
    pub mount_path: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub read_only: bool,
}

impl Volume {
    pub(crate) fn validate_all(volumes: &[Self]) -> Result<()> {
        if volumes.len() > MAX_VOLUMES {
            return Err(Error::invalid(format_args!("volumes may name at most {MAX_VOLUMES}")));
        }
        let mut paths = RESERVED.map(String::from).to_vec();
        for (index, Self { name, mount_path, .. }) in volumes.iter().enumerate() {
            if volumes[..index].iter().any(|other| other.name == *name) {
                return Err(Error::invalid(format_args!("volumes: {name} is there twice; mount it once")));
            }
            let relative = || Error::invalid(format_args!("volumes: the mount path {mount_path:?} must start with /"));
            paths.push(mount_path.strip_prefix('/').ok_or_else(relative)?.into());
        }
        check_directories("volumes", &paths)
    }
}
