//! The limits on guests, archives and namespaces. The operator can change the defaults.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    value::{name::Name, quantity::MIB},
};

/// How much of a request's wait for a worker to fetch and compile its function is not counted against its time limit.
pub const PREPARATION_ALLOWANCE: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FunctionLimits {
    /// The memory limit of one instance, which covers all its memories and tables together.
    pub memory_bytes: u64,
    pub timeout_seconds: u32,
    pub idle_seconds: u32,
    pub concurrency: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub millicores: Option<u32>,
}

impl FunctionLimits {
    pub const DEFAULT: Self =
        Self { memory_bytes: 128 * MIB, timeout_seconds: 60, idle_seconds: 120, concurrency: 500, millicores: None };

    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout_seconds.into())
    }

    pub fn idle_timeout(&self) -> Duration {
        Duration::from_secs(self.idle_seconds.into())
    }
}

#[derive(Debug, Clone, Copy)]
pub struct BuildLimits {
    pub timeout_seconds: u32,
    pub memory_bytes: u64,
    pub log_bytes: u64,
    pub disk_bytes: u64,
}

impl BuildLimits {
    pub const DEFAULT: Self =
        Self { timeout_seconds: 600, memory_bytes: 1024 * MIB, log_bytes: MIB, disk_bytes: 2048 * MIB };
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ArchiveLimits {
    pub zipped_bytes: u64,
    pub unzipped_bytes: u64,
    pub entries: u64,
}

impl ArchiveLimits {
    pub const DEFAULT: Self = Self { zipped_bytes: 256 * MIB, unzipped_bytes: 1024 * MIB, entries: 100_000 };

    pub const NONE: Self = Self { zipped_bytes: u64::MAX, unzipped_bytes: u64::MAX, entries: u64::MAX };

    pub fn check_zipped(&self, bytes: u64) -> Result<()> {
        if bytes <= self.zipped_bytes {
            return Ok(());
        }
        Err(Error::over_limit(format_args!(
            "the archive is larger than {} MiB; the operator sets this with --max-archive-mib",
            self.zipped_bytes / MIB
        )))
    }
}

/// The quotas of each namespace. `None` means that there is no limit.
#[derive(Debug, Clone, Copy, Default)]
pub struct NamespaceLimits {
    pub functions: Option<u32>,
    /// This limit applies separately to the namespace's archives and to its resources.
    pub stored_bytes: Option<u64>,
}

impl NamespaceLimits {
    pub fn check_stored(&self, namespace: &Name, what: &str, bytes: u64) -> Result<()> {
        let Some(most) = self.stored_bytes.filter(|most| bytes > *most) else { return Ok(()) };
        Err(Error::over_limit(format_args!(
            "namespace {namespace} would have more than {} MiB of {what}; delete some and run `scission storage gc`, or ask the operator for a larger --namespace-storage-mib",
            most / MIB
        )))
    }
}
