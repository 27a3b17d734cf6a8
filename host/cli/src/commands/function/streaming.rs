//! Fission's flags for streamed responses and WebSockets.

use anyhow::{Result, ensure};
use clap::Args;
use scission_model::{Streaming, StreamingProtocol};

use crate::output::Usage;

#[derive(Args, Default)]
#[command(next_help_heading = "Streaming (each of these turns it on)")]
pub struct StreamingFlags {
    /// Bound a response that has begun by the two limits below, and not by --fntimeout; --streaming=false undoes it
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    streaming: Option<bool>,
    /// How long a stream or a WebSocket may be silent; 0 means 60 [default: 60; without --streaming, a WebSocket has 600]
    #[arg(long, value_name = "SECONDS")]
    streamingidletimeout: Option<u32>,
    /// How long a stream or a WebSocket may last; 0 is no limit [default: 0]
    #[arg(long, value_name = "SECONDS")]
    streamingmaxduration: Option<u32>,
    /// What the function streams: auto, sse, chunked or websocket; all are treated alike [default: auto]
    #[arg(long, value_parser = protocol, value_name = "PROTOCOL")]
    streamingprotocol: Option<StreamingProtocol>,
}

fn protocol(text: &str) -> Result<StreamingProtocol, &'static str> {
    serde_json::from_value(text.into()).map_err(|_| "write auto, sse, chunked or websocket")
}

impl StreamingFlags {
    pub fn check(&self) -> Result<()> {
        let has_limit = self.streamingidletimeout.or(self.streamingmaxduration).is_some();
        ensure!(
            self.streaming != Some(false) || !(has_limit || self.streamingprotocol.is_some()),
            Usage("the other --streaming flags turn streaming on; leave out either them or --streaming=false")
        );
        Ok(())
    }

    pub fn apply(&self, streaming: &mut Option<Streaming>) {
        let earlier = streaming.unwrap_or_default();
        let wanted = Streaming {
            protocol: self.streamingprotocol.or(earlier.protocol),
            idle_timeout_seconds: self.streamingidletimeout.or(earlier.idle_timeout_seconds),
            max_duration_seconds: self.streamingmaxduration.or(earlier.max_duration_seconds),
        };
        *streaming = self.streaming.unwrap_or(streaming.is_some() || wanted != earlier).then_some(wanted);
    }
}
