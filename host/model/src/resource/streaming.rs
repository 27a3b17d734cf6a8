//! The limits on streamed responses and WebSockets. The names are those of Fission's `streaming`.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const DEFAULT_IDLE_SECONDS: u32 = 60;

/// Once a response has begun, these limits apply to it instead of `functionTimeout`. They also bound WebSockets.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Streaming {
    /// What the function streams. All kinds are treated alike.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub protocol: Option<StreamingProtocol>,
    /// How many seconds may pass with nothing sent. 0 means the default, which is 60.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idle_timeout_seconds: Option<u32>,
    /// How many seconds a stream may last. 0 means that there is no limit, which is the default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_duration_seconds: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum StreamingProtocol {
    Auto,
    Sse,
    Chunked,
    Websocket,
}

impl Streaming {
    /// The limits on the WebSockets of a WASI function that sets none. Many programs send no pings, so they are generous.
    pub const FOR_WEBSOCKETS: Self =
        Self { protocol: None, idle_timeout_seconds: Some(600), max_duration_seconds: None };

    pub fn idle_timeout(&self) -> Duration {
        duration(self.idle_timeout_seconds).unwrap_or(Duration::from_secs(DEFAULT_IDLE_SECONDS.into()))
    }

    pub fn max_duration(&self) -> Option<Duration> {
        duration(self.max_duration_seconds)
    }
}

fn duration(seconds: Option<u32>) -> Option<Duration> {
    seconds.filter(|seconds| *seconds > 0).map(|seconds| Duration::from_secs(seconds.into()))
}
