//! The flags of `scission serve`.

use std::path::PathBuf;

use clap::Args;
use scission_storage::Location;

use super::{secrets_keys::SecretsKeys, volumes::AllowedVolume};
use crate::{logging::LogFormat, registries::RegistrySettings, settings::Settings};

pub(super) const ANY_PORT: &str = "127.0.0.1:0";
pub(super) const DEFAULT_API: &str = "127.0.0.1:8880";
pub(super) const DEFAULT_ROUTER: &str = "127.0.0.1:8888";

#[derive(Args)]
pub struct Addresses {
    /// Where the API listens [default: 127.0.0.1:8880]
    #[arg(long, value_name = "ADDRESS:PORT")]
    pub(super) api_addr: Option<String>,
    /// Where routes are served [default: 127.0.0.1:8888]
    #[arg(long, value_name = "ADDRESS:PORT")]
    pub(super) router_addr: Option<String>,
}

impl Addresses {
    /// Lets the system choose free ports on the loopback address.
    pub fn any() -> Self {
        Self { api_addr: Some(ANY_PORT.into()), router_addr: Some(ANY_PORT.into()) }
    }
}

#[derive(Args)]
pub struct Serve {
    #[command(flatten)]
    pub(super) addresses: Addresses,
    /// Where archives are kept: a directory, or s3://BUCKET[/PREFIX] with the usual AWS_ variables [default: in the data directory]
    #[arg(long, env = "SCISSION_STORAGE", hide_env_values = true, value_name = "LOCATION")]
    pub(super) storage: Option<Location>,
    /// Run without storage; every archive must then fit in 512 KiB
    #[arg(long, conflicts_with = "storage")]
    pub(super) no_storage: bool,
    /// Keep the archives of superseded code until `storage gc` is run, instead of removing them automatically
    #[arg(long)]
    pub(super) keep_superseded: bool,
    /// Keep keys, queues and topics in this PostgreSQL database, as postgres://USER@HOST/NAME [default: in the data directory]
    #[arg(long, env = "SCISSION_STATE_DATABASE", hide_env_values = true, value_name = "URL")]
    pub(super) state_database: Option<String>,
    #[command(flatten)]
    pub(super) secrets_keys: SecretsKeys,
    /// Serve the API and routes over TLS, with this certificate chain in PEM; it is read again when it changes
    #[arg(long, requires = "tls_key", value_name = "FILE")]
    pub(super) tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, requires = "tls_cert", value_name = "FILE")]
    pub(super) tls_key: Option<PathBuf>,
    /// Serve routes over HTTP/1 only
    #[arg(long)]
    pub(super) no_http2: bool,
    /// A directory that a namespace's functions may mount
    #[arg(long, value_parser = AllowedVolume::parse, value_name = "[NAMESPACE/]NAME=DIR[:ro]")]
    pub(super) volume: Vec<AllowedVolume>,
    /// The format of the server's own log
    #[arg(long, default_value = "text", value_name = "FORMAT")]
    pub(super) log_format: LogFormat,
    #[command(flatten)]
    pub(super) settings: Settings,
    #[command(flatten)]
    pub(super) registries: RegistrySettings,
    /// Whether to listen on any free port when a default port is in use.
    #[arg(skip)]
    pub(super) any_port: bool,
}

impl Serve {
    /// Returns the default settings, except that a free port replaces a default port that is in use.
    pub fn for_development(addresses: Addresses) -> Self {
        Self {
            addresses,
            storage: None,
            no_storage: false,
            keep_superseded: false,
            state_database: None,
            secrets_keys: SecretsKeys::default(),
            tls_cert: None,
            tls_key: None,
            no_http2: false,
            volume: Vec::new(),
            log_format: LogFormat::Text,
            settings: Settings::default(),
            registries: RegistrySettings::default(),
            any_port: true,
        }
    }
}
