//! The flags of `scission internal pod`.

use clap::{Args, ValueEnum};
use scission_model::Name;
use scission_storage::Location;

use crate::{logging::LogFormat, registries::RegistrySettings, settings::Settings};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum PodRole {
    Controller,
    Storage,
    Buildmgr,
    Poolmgr,
    Router,
    /// Holds the store of keys and queues, and the dispatcher.
    State,
    Compiler,
    Worker,
    Builder,
    /// Runs beside a function's container.
    Sidecar,
    /// Runs beside a builder's container.
    BuildFetcher,
    /// Runs inside a builder's container.
    BuildAgent,
}

#[derive(Args)]
pub struct Pod {
    pub(super) role: PodRole,
    /// Where archives are kept. Without this flag, storage is switched off.
    #[arg(long)]
    pub(super) storage: Option<Location>,
    /// Whether the archives of superseded code are kept until `storage gc` is run.
    #[arg(long)]
    pub(super) keep_superseded: bool,
    /// Whether the installation has no state service.
    #[arg(long)]
    pub(super) no_state: bool,
    /// The URL of the state service's PostgreSQL database. Without one, it keeps a file.
    #[arg(long, env = "SCISSION_STATE_DATABASE", hide_env_values = true)]
    pub(super) state_database: Option<String>,
    /// The file of the authorities that the database's certificate is checked against.
    #[arg(long)]
    pub(super) state_database_ca: Option<String>,
    #[arg(long, default_value = "")]
    pub(super) router_url: String,
    #[arg(long, default_value = "text")]
    pub(super) log_format: LogFormat,
    /// Whether namespaces may run containers.
    #[arg(long)]
    pub(super) containers: bool,
    /// The namespaces that are exceptions to --containers.
    #[arg(long)]
    pub(super) containers_except: Vec<Name>,
    #[arg(long, default_value_t = 1)]
    pub(super) poolsize: u16,
    #[arg(long, default_value_t = 10)]
    pub(super) max_pods: u16,
    /// How long workers or builders must have been unneeded before one is removed, in seconds.
    #[arg(long, default_value_t = 300)]
    pub(super) scale_down_after: u64,
    #[command(flatten)]
    pub(super) settings: Settings,
    #[command(flatten)]
    pub(super) registries: RegistrySettings,
}
