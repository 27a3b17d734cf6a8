//! The server's own log.

use std::io::{self, IsTerminal};

use tracing_subscriber::EnvFilter;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

/// Starts logging to stderr. `default_filter` applies at verbosity 1, and `SCISSION_LOG` overrides any verbosity.
pub fn start_logging(default_filter: &str, format: LogFormat, verbosity: u8) {
    let by_verbosity = match verbosity {
        0 => "error",
        1 => default_filter,
        // A target is matched by its prefix, so this covers all of our crates.
        _ => "info,scission=debug",
    };
    // async-nats logs about its relay, and a trigger's status says what has become of the broker.
    let usual = || EnvFilter::new(format!("{by_verbosity},async_nats=off"));
    let filter = EnvFilter::try_from_env("SCISSION_LOG").unwrap_or_else(|_| usual());
    let log = tracing_subscriber::fmt().with_env_filter(filter).with_target(false).with_writer(io::stderr);
    match format {
        LogFormat::Text => log.with_ansi(io::stderr().is_terminal()).init(),
        LogFormat::Json => log.json().flatten_event(true).init(),
    }
}
