//! `scission serve`: every service in this process, joined by direct calls.

mod audit;
mod build_quota;
mod guest_pod;
mod local;
mod machinery;
mod pod;
mod process;
mod registries;
mod settings;
mod volumes;

use std::{path::PathBuf, sync::Arc};

use anyhow::{Context, Result};
use clap::Args;
use local::{LocalInstallation, LocalPlatform, LocalWorker};
pub use machinery::precompile;
use machinery::{Machinery, compiling_here};
pub use pod::Pod;
pub use process::{LogFormat, start_logging};
use process::{Running, operational_routes};
use prometheus_client::registry::Registry;
use registries::RegistrySettings;
use scission_api::{Access, AdminToken, Listener, Tls, audited};
use scission_controller::{Claims, Controller, Quotas, Tokens};
use scission_model::ContainerPolicy;
use scission_router::Router;
use scission_sandbox::SigningKey;
use scission_storage::{Archives, Collector, Location, Storage};
use scission_store::{Backend, Embedded, Store};
use scission_worker::Scratch;
use settings::Settings;
use tokio::net::TcpListener;
use volumes::AllowedVolume;

use crate::{
    data_dir::{Contact, DataDir},
    output,
};

const ANY_PORT: &str = "127.0.0.1:0";
const DEFAULT_API: &str = "127.0.0.1:8880";
const DEFAULT_ROUTER: &str = "127.0.0.1:8888";

#[derive(Args)]
pub struct Addresses {
    /// Where the API listens [default: 127.0.0.1:8880]
    #[arg(long, value_name = "ADDRESS:PORT")]
    api_addr: Option<String>,
    /// Where routes are served [default: 127.0.0.1:8888]
    #[arg(long, value_name = "ADDRESS:PORT")]
    router_addr: Option<String>,
}

impl Addresses {
    /// Free ports on this machine.
    pub fn any() -> Self {
        Self { api_addr: Some(ANY_PORT.into()), router_addr: Some(ANY_PORT.into()) }
    }
}

#[derive(Args)]
pub struct Serve {
    #[command(flatten)]
    addresses: Addresses,
    /// Where archives are kept: a directory, or s3://BUCKET[/PREFIX] with the usual AWS_ variables [default: in the data directory]
    #[arg(long, env = "SCISSION_STORAGE", hide_env_values = true, value_name = "LOCATION")]
    storage: Option<Location>,
    /// Run without storage; every archive must then fit in 512 KiB
    #[arg(long, conflicts_with = "storage")]
    no_storage: bool,
    /// Serve the API and routes over TLS, with this certificate chain in PEM
    #[arg(long, requires = "tls_key", value_name = "FILE")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, requires = "tls_cert", value_name = "FILE")]
    tls_key: Option<PathBuf>,
    /// A directory that a namespace's functions may mount
    #[arg(long, value_parser = AllowedVolume::parse, value_name = "[NAMESPACE/]NAME=DIR[:ro]")]
    volume: Vec<AllowedVolume>,
    /// How the server writes its own log
    #[arg(long, default_value = "text", value_name = "FORMAT")]
    log_format: LogFormat,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    registries: RegistrySettings,
    /// Whether a default port that is taken gives way to any free one.
    #[arg(skip)]
    any_port: bool,
}

pub struct Server {
    running: Running,
    _lock: std::fs::File,
}

impl Server {
    pub async fn interrupted(&mut self) {
        self.running.interrupted().await;
    }

    pub async fn stop(self, data_dir: &DataDir) {
        data_dir.remove_contact();
        self.running.drain().await;
    }
}

impl Serve {
    pub fn for_development(addresses: Addresses) -> Self {
        Self {
            addresses,
            storage: None,
            no_storage: false,
            tls_cert: None,
            tls_key: None,
            volume: Vec::new(),
            log_format: LogFormat::Text,
            settings: Settings::default(),
            registries: RegistrySettings::default(),
            any_port: true,
        }
    }

    pub async fn run(self, data_dir: &DataDir) -> Result<()> {
        let format = self.log_format;
        start_logging("info", format);
        let mut server = self.start(data_dir).await?;
        let (Contact { router, api, .. }, data) = (data_dir.contact()?, data_dir.path().display());
        match format {
            LogFormat::Text => {
                output::note(format_args!("Routes are served at {router}, and the API at {api}. Data is in {data}."))
            }
            LogFormat::Json => tracing::info!(router, api, %data, "serving"),
        }
        server.interrupted().await;
        server.stop(data_dir).await;
        Ok(())
    }

    pub async fn start(self, data_dir: &DataDir) -> Result<Server> {
        data_dir.create()?;
        self.volume.iter().try_for_each(|volume| volume.check_apart_from(data_dir.path()))?;
        let lock = data_dir.lock()?;
        let database = Arc::new(Embedded::open(&data_dir.database())?);
        data_dir.remove_contact();
        let tls = self
            .tls_cert
            .as_ref()
            .zip(self.tls_key.as_ref())
            .map(|(chain, key)| Tls::from_pem(chain, key))
            .transpose()?;
        let listener = |tcp| Listener { tcp, tls: tls.clone(), patience: self.settings.client_timeout() };
        let api_listener = listener(self.listen(&self.addresses.api_addr, DEFAULT_API, "--api-addr").await?);
        let router_listener =
            listener(self.listen(&self.addresses.router_addr, DEFAULT_ROUTER, "--router-addr").await?);
        // The CLI on this machine has a plain port, since the certificate is for other names.
        let own_listener = match tls {
            Some(_) => Some(Listener { tls: None, ..listener(process::listen(ANY_PORT).await?) }),
            None => None,
        };
        let (server, api) = (url_of(own_listener.as_ref().unwrap_or(&api_listener))?, url_of(&api_listener)?);
        let contact = Contact::new(server, api, url_of(&router_listener)?, data_dir.secret("admin-token")?);

        let (settings, mut metrics) = (&self.settings, Registry::with_prefix("scission"));
        let scratch = Scratch::reset(data_dir.cache().join("scratch"))?;
        let storage = self.open_storage(data_dir, &scratch).await?;
        let archives = storage.clone().map(|storage| storage as Arc<dyn Archives>);
        let key = SigningKey::from_secret(&data_dir.secret("signing-key")?)?;
        let code = compiling_here(data_dir.cache().join("code"), key, false, settings)?;
        // One is left for the other namespaces.
        let builds_each = settings.namespace_builds.unwrap_or(settings.max_builds - 1).max(1);
        let machinery =
            Machinery::new(settings, &data_dir.cache(), scratch, archives.clone(), code, builds_each, &mut metrics)?;
        let builders = self.registries.apply(machinery.builder.clone(), machinery.programs.catalog())?;
        let backend: Arc<dyn Backend> = database.clone();
        let store = Store::open(&backend, machinery.programs.catalog().clone(), ContainerPolicy::SingleProcess).await?;
        let worker = LocalWorker::start(&machinery, store.clone()).await?;
        let router = Router::new(
            store.functions.clone(),
            store.routes.clone(),
            worker.clone(),
            settings.max_body_bytes(),
            &mut metrics,
        );

        machinery.host.connect(Arc::new(LocalPlatform {
            store: store.clone(),
            router: router.clone(),
            volumes: self.volume.clone(),
        }));
        let claims = Claims { granted: settings.granted_namespaces() };
        scission_buildmgr::prepare(store.clone(), builders, &mut metrics)();
        scission_poolmgr::start(store.clone(), worker.clone(), router.clone(), settings.function_limits());
        scission_controller::start_admitting_routes(store.clone(), claims.clone(), router.clone());

        let mut running = Running::new()?;
        running.spawn(router.clone().fire_timers(store.timers.clone(), running.shutdown()));
        let controller = Controller {
            store: store.clone(),
            storage: archives,
            archive_limits: settings.archive_limits(),
            claims,
            quotas: Quotas::new(&store, settings.namespace_limits()),
            database: Some(database),
            routers: router.clone(),
            logs: worker,
            installation: Arc::new(LocalInstallation {
                data: data_dir.path().into(),
                store: store.clone(),
                missing_for_tenants: settings.missing_for_tenants(),
            }),
            router_url: contact.router.clone(),
            shutdown: running.shutdown(),
        };
        let access: Arc<dyn Access> =
            Arc::new(Tokens { admin: AdminToken::new(&contact.token), table: store.tokens.clone() });
        let api = controller.into_routes().merge(scission_storage::routes(Arc::new(Collector { store, storage })));
        let api = audited(api, audit::to_file(data_dir.path().join("audit.log")))
            .merge(operational_routes(metrics))
            .layer(axum::Extension(access));
        for listener in own_listener.into_iter().chain([api_listener]) {
            running.spawn(listener.serve_routes(api.clone(), running.shutdown()));
        }
        running.spawn(router.serve(router_listener, running.shutdown()));
        data_dir.leave_contact(&contact)?;
        Ok(Server { running, _lock: lock })
    }

    async fn listen(&self, given: &Option<String>, default: &str, flag: &str) -> Result<TcpListener> {
        let address = given.as_deref().unwrap_or(default);
        let listener = match process::listen(address).await {
            Err(_) if self.any_port && given.is_none() => process::listen(ANY_PORT).await,
            listener => listener,
        };
        listener.with_context(|| format!("cannot listen on {address}; choose another address with {flag}"))
    }

    async fn open_storage(&self, data_dir: &DataDir, scratch: &Scratch) -> Result<Option<Arc<Storage>>> {
        if self.no_storage {
            return Ok(None);
        }
        let location = self.storage.clone().unwrap_or_else(|| Location::Directory(data_dir.archives()));
        let storage = Storage::open(
            &location,
            scratch.path().into(),
            self.settings.archive_limits(),
            self.settings.namespace_limits(),
        )
        .await;
        Ok(Some(Arc::new(storage.context("cannot open storage; check --storage")?)))
    }
}

/// How this machine reaches a listener.
fn url_of(listener: &Listener) -> Result<String> {
    let mut address = listener.tcp.local_addr()?;
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { [127, 0, 0, 1].into() } else { std::net::Ipv6Addr::LOCALHOST.into() });
    }
    Ok(format!("http{}://{address}", if listener.tls.is_some() { "s" } else { "" }))
}
