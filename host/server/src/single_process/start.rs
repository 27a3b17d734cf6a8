//! Creates every service, connects them to each other, and starts their listeners.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use prometheus_client::registry::Registry;
use scission_api::{Access, AdminToken, Listener, Tls, audited};
use scission_controller::{Claims, Controller, Quotas, Tokens};
use scission_dispatch::Dispatcher;
use scission_model::ContainerPolicy;
use scission_router::Router;
use scission_sandbox::SigningKey;
use scission_storage::{Archives, Collector, Location, Storage};
use scission_store::{Backend, SecretsKey, Store};
use scission_worker::Scratch;
use tokio::net::TcpListener;

use super::{
    diagnosis::LocalInstallation,
    flags::{ANY_PORT, DEFAULT_API, DEFAULT_ROUTER, Serve},
    memory_directory::{self, MemoryDirectory},
    seams::{LocalKeys, LocalPlatform, LocalWorker},
};
use crate::{
    audit,
    data_dir::{Contact, DataDir},
    guest_services::{Directories, GuestServices, local_code_cache},
    listeners::{self, Running},
    logging::{LogFormat, start_logging},
    probes::operational_routes,
    state::open_state,
};

/// A running server. It holds the lock on its data directory.
pub struct Server {
    running: Running,
    _memory: Option<MemoryDirectory>,
    _lock: std::fs::File,
}

impl Server {
    /// Waits for SIGINT or SIGTERM.
    pub async fn interrupted(&mut self) {
        self.running.interrupted().await;
    }

    pub async fn stop(self, data_dir: &DataDir) {
        data_dir.remove_contact();
        self.running.drain().await;
    }
}

impl Serve {
    /// Serves until a signal arrives. With the text log format, `announce` is given a line that says where to connect.
    pub async fn run(self, data_dir: &DataDir, verbosity: u8, announce: impl FnOnce(String)) -> Result<()> {
        let format = self.log_format;
        start_logging("info", format, verbosity);
        let mut server = self.start(data_dir).await?;
        let (Contact { router, api, .. }, data) = (data_dir.contact()?, data_dir.path().display());
        match format {
            LogFormat::Text => {
                announce(format!("Routes are served at {router}, and the API at {api}. Data is in {data}."))
            }
            LogFormat::Json => tracing::info!(router, api, %data, "serving"),
        }
        server.interrupted().await;
        server.stop(data_dir).await;
        Ok(())
    }

    /// Returns once the server is listening and has written its contact file.
    pub async fn start(self, data_dir: &DataDir) -> Result<Server> {
        let keys = self.secrets_keys.read(data_dir.path(), &self.volume)?;
        let secrets_key = keys.current.as_ref().map(SecretsKey::id);
        let places = memory_directory::usual_places();
        memory_directory::remove_abandoned(&places);
        let memory = secrets_key.map(|_| MemoryDirectory::create(&places)).transpose()?;
        if let Some(memory) = &memory {
            ensure!(
                !self.volume.iter().any(|volume| volume.contains(memory.path())),
                "a --volume contains {}, where functions' secrets are kept; choose another directory",
                memory.path().display()
            );
        }
        data_dir.create()?;
        self.volume.iter().try_for_each(|volume| volume.check_apart_from(data_dir.path()))?;
        let lock = data_dir.lock()?;
        let database = Arc::new(data_dir.open_database(keys)?);
        if secrets_key.is_some() {
            data_dir.remove_unencrypted_leftovers()?;
        }
        data_dir.remove_contact();
        let url = self.state_database.as_deref().filter(|url| !url.is_empty());
        if url.is_none() {
            data_dir.refuse_state_elsewhere()?;
        }
        let state = open_state(url, &data_dir.state(), self.settings.state_limits()).await?;
        if url.is_some() {
            data_dir.note_state_in_postgres()?;
        }
        let tls = self
            .tls_cert
            .as_ref()
            .zip(self.tls_key.as_ref())
            .map(|(chain, key)| Tls::from_pem(chain, key))
            .transpose()?;
        let listener = |tcp| Listener { tcp, tls: tls.clone(), limits: self.settings.client_limits() };
        let api_listener = listener(self.listen(&self.addresses.api_addr, DEFAULT_API, "--api-addr").await?);
        let router_listener = Listener {
            limits: self.settings.caller_limits(!self.no_http2),
            ..listener(self.listen(&self.addresses.router_addr, DEFAULT_ROUTER, "--router-addr").await?)
        };
        // The certificate does not name the loopback address, so the CLI on this machine gets a port without TLS.
        let cli_listener = match tls {
            Some(_) => Some(Listener { tls: None, ..listener(listeners::listen(ANY_PORT).await?) }),
            None => None,
        };
        let (server, api) = (url_of(cli_listener.as_ref().unwrap_or(&api_listener))?, url_of(&api_listener)?);
        let contact = Contact::new(server, api, url_of(&router_listener)?, data_dir.secret("admin-token")?);

        let (settings, mut metrics) = (&self.settings, Registry::with_prefix("scission"));
        let scratch = Scratch::reset(data_dir.cache().join("scratch"))?;
        let storage = self.open_storage(data_dir, &scratch).await?;
        let archives = storage.clone().map(|storage| storage as Arc<dyn Archives>);
        let key = SigningKey::from_secret(&data_dir.secret("signing-key")?)?;
        let code = local_code_cache(data_dir.cache().join("code"), key, false, settings)?;
        // By default, one namespace cannot take every build slot: one is left for the others.
        let builds_per_namespace = settings.namespace_builds.unwrap_or(settings.max_builds - 1).max(1);
        let private = memory.as_ref().map_or_else(|| data_dir.private_cache(), |memory| memory.path().into());
        let guests = GuestServices::new(
            settings,
            Directories { cache: &data_dir.cache(), private: &private, scratch },
            archives.clone(),
            code,
            builds_per_namespace,
            &mut metrics,
        )?;
        let builders = self.registries.apply(guests.builder.clone(), guests.programs.catalog())?;
        let backend: Arc<dyn Backend> = database.clone();
        let store = Store::open(&backend, guests.programs.catalog().clone(), ContainerPolicy::SingleProcess).await?;
        let worker = LocalWorker::start(&guests, store.clone()).await?;
        let router = Router::new(
            store.functions.clone(),
            store.routes.clone(),
            worker.clone(),
            state.clone(),
            Arc::new(LocalKeys(store.clone())),
            settings.router_settings(),
            &mut metrics,
        );
        let holder = router.clone();
        store.secrets.listen(move |change| holder.forget_keys(change.key));

        guests.host.connect(Arc::new(LocalPlatform {
            store: store.clone(),
            router: router.clone(),
            keys: state.clone(),
            volumes: self.volume.clone(),
        }));
        let claims = Claims { granted: settings.granted_namespaces() };
        scission_buildmgr::prepare(store.clone(), builders, &mut metrics)();
        scission_poolmgr::start(store.clone(), worker.clone(), router.clone(), settings.function_limits());
        scission_controller::start_admitting_routes(store.clone(), claims.clone(), router.clone());
        scission_controller::start_running_canaries(store.clone(), router.clone());
        scission_controller::start_clearing_keyspaces(store.clone(), state.clone());
        let private_hosts = settings.confinement().private_hosts;
        let dispatcher = Dispatcher::new(store.clone(), state.clone(), router.clone(), private_hosts, &mut metrics);
        dispatcher.lead();

        let mut running = Running::new()?;
        running.spawn(dispatcher.run(running.shutdown()));
        running.spawn(router.clone().fire_timers(store.timers.clone(), running.shutdown()));
        running.spawn(guests.host.clone().begin_drain_at(running.shutdown()));
        running.finish_with(guests.host.clone().drain());
        let controller = Controller {
            store: store.clone(),
            storage: archives,
            archive_limits: settings.archive_limits(),
            claims,
            quotas: Quotas::new(&store, settings.namespace_limits()),
            database: Some(database),
            keys: state.clone(),
            queues: state.clone(),
            routers: router.clone(),
            logs: worker,
            installation: Arc::new(LocalInstallation {
                data: data_dir.path().into(),
                store: store.clone(),
                state: state.clone(),
                encryption: secrets_key.map(|key| (key, private)),
                missing_for_tenants: settings.missing_for_tenants(),
            }),
            router_url: contact.router.clone(),
            shutdown: running.shutdown(),
        };
        let access: Arc<dyn Access> =
            Arc::new(Tokens { admin: AdminToken::new(&contact.token), table: store.tokens.clone() });
        let collector = Collector { store, storage };
        if !self.keep_superseded {
            collector.start_removing_superseded();
        }
        let api = controller.into_routes().merge(scission_storage::routes(Arc::new(collector)));
        let api = api.merge(scission_controller::state_backup_routes(state));
        let api = audited(api, audit::to_file(data_dir.path().join("audit.log")))
            .merge(operational_routes(metrics))
            .layer(axum::Extension(access));
        for listener in cli_listener.into_iter().chain([api_listener]) {
            running.spawn(listener.serve_routes(api.clone(), running.shutdown()));
        }
        running.spawn(router.serve(router_listener, running.shutdown()));
        data_dir.write_contact(&contact)?;
        Ok(Server { running, _memory: memory, _lock: lock })
    }

    async fn listen(&self, given: &Option<String>, default: &str, flag: &str) -> Result<TcpListener> {
        let address = given.as_deref().unwrap_or(default);
        let listener = match listeners::listen(address).await {
            Err(_) if self.any_port && given.is_none() => listeners::listen(ANY_PORT).await,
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

/// Returns the URL at which a client on this machine reaches the listener.
fn url_of(listener: &Listener) -> Result<String> {
    let mut address = listener.tcp.local_addr()?;
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { [127, 0, 0, 1].into() } else { std::net::Ipv6Addr::LOCALHOST.into() });
    }
    Ok(format!("http{}://{address}", if listener.tls.is_some() { "s" } else { "" }))
}
