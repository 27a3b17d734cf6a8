//! How many pods a container function has. The names are those of Fission's `InvokeStrategy`.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

const DEFAULT_MAX_SCALE: u16 = 10;
const DEFAULT_START_SECONDS: u32 = 120;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
pub struct InvokeStrategy {
    pub execution_strategy: ExecutionStrategy,
}

/// How a container function's pods are started and scaled. WASI functions ignore these settings.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
pub struct ExecutionStrategy {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executor_type: Option<Executor>,
    /// The minimum number of pods, which are kept even when idle.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_scale: Option<u16>,
    /// The maximum number of pods. 0 means the default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_scale: Option<u16>,
    /// How many seconds a pod may take to start, listen and load the function.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub specialization_timeout: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Executor {
    Poolmgr,
    /// The function never takes a pod from its environment's pool.
    Newdeploy,
    Container,
}

impl InvokeStrategy {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl ExecutionStrategy {
    pub fn min_pods(&self) -> u16 {
        self.min_scale.unwrap_or(0)
    }

    pub fn max_pods(&self) -> u16 {
        self.max_scale.filter(|most| *most > 0).unwrap_or(DEFAULT_MAX_SCALE.max(self.min_pods()))
    }

    pub fn start_timeout(&self) -> Duration {
        Duration::from_secs(
            self.specialization_timeout.filter(|time| *time > 0).unwrap_or(DEFAULT_START_SECONDS).into(),
        )
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if self.min_pods() > self.max_pods() {
            return Err(Error::invalid("MinScale (--minscale) must be at most MaxScale (--maxscale)"));
        }
        Ok(())
    }
}
