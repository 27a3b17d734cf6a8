//! What any server process needs: a log, probes and metrics, and an orderly end.

use std::{
    io::{self, IsTerminal},
    sync::Arc,
    time::Duration,
};

use axum::{Router, http::header, routing::get};
use prometheus_client::registry::Registry;
use scission_api::{ApiResult, Listener};
use scission_model::Error;
use tokio::{
    net::{TcpListener, TcpSocket, lookup_host},
    signal::unix::{Signal, SignalKind, signal},
    task::JoinSet,
};
use tokio_util::sync::CancellationToken;
use tracing_subscriber::EnvFilter;

use crate::output;

/// As long as a request may take by default.
const DRAIN_LIMIT: Duration = Duration::from_secs(60);
/// Longer than our clients keep an idle connection.
const INTERNAL_PATIENCE: Duration = Duration::from_secs(120);
/// A burst of new connections should wait, not be dropped and sent again a second later.
const BACKLOG: u32 = 4096;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

/// `SCISSION_LOG` overrides the filter.
pub fn start_logging(usual: &str, format: LogFormat) {
    let by_verbosity = match output::verbosity() {
        0 => "error",
        1 => usual,
        _ => "info,scission=debug",
    };
    let filter = EnvFilter::try_from_env("SCISSION_LOG").unwrap_or_else(|_| EnvFilter::new(by_verbosity));
    let log = tracing_subscriber::fmt().with_env_filter(filter).with_target(false).with_writer(io::stderr);
    match format {
        LogFormat::Text => log.with_ansi(io::stderr().is_terminal()).init(),
        LogFormat::Json => log.json().flatten_event(true).init(),
    }
}

pub async fn listen(address: &str) -> io::Result<TcpListener> {
    let address = lookup_host(address).await?.next().ok_or(io::ErrorKind::AddrNotAvailable)?;
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// A process serves these only once it has loaded all that it needs, so both probes always pass.
/// The metrics are totals, and say nothing of any one namespace.
pub fn operational_routes(metrics: Registry) -> Router {
    let metrics = Arc::new(metrics);
    let render = async move || -> ApiResult<_> {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &metrics).map_err(Error::internal)?;
        Ok(([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text))
    };
    Router::new().route("/healthz", get("ok\n")).route("/readyz", get("ok\n")).route("/metrics", get(render))
}

/// The listeners of a process, and the signals that end them.
pub struct Running {
    shutdown: CancellationToken,
    listeners: JoinSet<()>,
    signals: [Signal; 2],
}

impl Running {
    pub fn new() -> io::Result<Self> {
        let signals = [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?];
        Ok(Self { shutdown: CancellationToken::new(), listeners: JoinSet::new(), signals })
    }

    pub fn shutdown(&self) -> CancellationToken {
        self.shutdown.clone()
    }

    /// The task must end soon after `shutdown`.
    pub fn spawn(&mut self, listener: impl Future<Output = ()> + Send + 'static) {
        self.listeners.spawn(listener);
    }

    /// For callers of our own.
    pub fn serve(&mut self, tcp: TcpListener, routes: Router) {
        self.spawn(Listener { tcp, tls: None, patience: INTERNAL_PATIENCE }.serve_routes(routes, self.shutdown()));
    }

    pub fn serving(mut self, listener: TcpListener, routes: Router) -> Self {
        self.serve(listener, routes);
        self
    }

    pub async fn interrupted(&mut self) {
        let [interrupt, terminate] = &mut self.signals;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }

    /// Lets requests in flight finish, unless a second signal comes.
    pub async fn drain(mut self) {
        self.shutdown.cancel();
        let listeners = std::mem::take(&mut self.listeners);
        tokio::select! {
            _ = tokio::time::timeout(DRAIN_LIMIT, listeners.join_all()) => {}
            () = self.interrupted() => {}
        }
    }
}
