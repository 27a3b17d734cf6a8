//! `scission internal pod ROLE`: one service in a pod, joined to the others through Kubernetes. The chart
//! writes these command lines; they are not for people.

use std::{path::Path, sync::Arc, time::Duration};

use anyhow::{Context, Result, bail};
use axum::Extension;
use clap::{Args, ValueEnum};
use prometheus_client::registry::Registry;
use scission_api::{Access, AdminToken, Listener, audited, retrying};
use scission_cluster::{
    BuilderPods, ByKind, Cluster, ClusterAccess, ContainerLogs, Containers, Leadership, Pods, PoolSettings, Pools,
    RemoteBackends, Role, RouterPods, WorkerPods, Workloads, report_events,
};
use scission_controller::{Claims, Controller, Quotas};
use scission_model::{ContainerPolicy, NEIGHBOURS_PORT, Name, PLATFORM_PORT};
use scission_router::Router;
use scission_storage::{Archives, Collector, Location, Storage, StorageClient};
use scission_store::{Backend, CustomResources, Store, Table};
use scission_worker::{
    Scratch,
    container::{AGENT_ADDRESS, agent_routes},
};

use super::{
    LogFormat, RegistrySettings, Settings, audit,
    build_quota::BuildQuota,
    guest_pod,
    process::{self, Running, operational_routes},
};

const ROUTES_PORT: u16 = 8888;
/// Kubernetes goes on sending requests for a moment after it has told a pod to stop.
const LINGER: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum PodRole {
    Controller,
    Storage,
    Buildmgr,
    Poolmgr,
    Router,
    Compiler,
    Worker,
    Builder,
    /// Beside a function's container.
    Sidecar,
    /// Beside a builder's container.
    BuildFetcher,
    /// Inside a builder's container.
    BuildAgent,
}

/// Holds the PodTemplateSpecs of tenants' pods, as JSON.
const TEMPLATES: &str = "/etc/scission";

/// For caches and temporary files.
pub(super) fn work_dir() -> &'static Path {
    Path::new("/var/lib/scission")
}

#[derive(Args)]
pub struct Pod {
    pub(super) role: PodRole,
    /// Without it, there is no storage.
    #[arg(long)]
    pub(super) storage: Option<Location>,
    #[arg(long, default_value = "")]
    router_url: String,
    #[arg(long, default_value = "text")]
    log_format: LogFormat,
    /// Whether namespaces may run containers.
    #[arg(long)]
    containers: bool,
    /// The namespaces for which the opposite holds.
    #[arg(long)]
    containers_except: Vec<Name>,
    #[arg(long, default_value_t = 1)]
    poolsize: u16,
    #[arg(long, default_value_t = 10)]
    max_pods: u16,
    /// How long workers or builders must have been spare before one is removed, in seconds.
    #[arg(long, default_value_t = 300)]
    scale_down_after: u64,
    #[command(flatten)]
    pub(super) settings: Settings,
    #[command(flatten)]
    registries: RegistrySettings,
}

/// A Lease's name, and what to start once this replica has it.
type Leader = (&'static str, Box<dyn FnOnce()>);

/// What a role adds to its process.
#[derive(Default)]
struct Service {
    routes: axum::Router,
    leader: Option<Leader>,
}

pub(super) fn variable(name: &str) -> Result<String> {
    std::env::var(name).with_context(|| format!("{name} is not set; the chart sets it"))
}

impl Pod {
    pub async fn run(self) -> Result<()> {
        process::start_logging("info", self.log_format);
        let (mut running, mut metrics) = (Running::new()?, Registry::with_prefix("scission"));
        match self.role {
            PodRole::Worker | PodRole::Builder => {
                return serve_until_stopped(
                    running.serving(listen(PLATFORM_PORT).await?, guest_pod::routes(&self, metrics).await?),
                )
                .await;
            }
            PodRole::BuildFetcher => {
                return serve_until_stopped(
                    running.serving(listen(PLATFORM_PORT).await?, guest_pod::build_fetcher_routes(&self, metrics)?),
                )
                .await;
            }
            PodRole::BuildAgent => {
                return serve_until_stopped(running.serving(process::listen(AGENT_ADDRESS).await?, agent_routes()))
                    .await;
            }
            PodRole::Sidecar => {
                let (sidecar, routes, neighbours) = guest_pod::sidecar(&self, metrics)?;
                running.serve(process::listen(&format!("127.0.0.1:{NEIGHBOURS_PORT}")).await?, neighbours);
                running.serve(listen(PLATFORM_PORT).await?, routes);
                running.interrupted().await;
                // A WebSocket is no longer a request, so the server's own drain would not wait for it.
                sidecar.drained().await;
                running.drain().await;
                return Ok(());
            }
            _ => {}
        }
        let cluster = Cluster::join(&variable("SCISSION_PLATFORM_TOKEN")?).await?;
        let access: Arc<dyn Access> = match self.role {
            PodRole::Controller | PodRole::Storage | PodRole::Compiler => Arc::new(ClusterAccess::new(cluster.clone())),
            _ => Arc::new(AdminToken::new(&cluster.token)),
        };
        let mut router = None;
        let Service { routes, leader } = match self.role {
            PodRole::Controller => self.controller(&cluster, &running).await?,
            PodRole::Storage => self.storage(&cluster).await?,
            PodRole::Buildmgr => self.buildmgr(&cluster, &mut metrics).await?,
            PodRole::Poolmgr => self.poolmgr(&cluster).await?,
            PodRole::Router => {
                router = Some(self.router(&cluster, &mut running, &mut metrics).await?);
                Service::default()
            }
            _ => Service { routes: guest_pod::compiler_routes(&self)?, leader: None },
        };
        let is_api = matches!(self.role, PodRole::Controller | PodRole::Storage);
        let routes = if is_api { audited(routes, audit::to_log()) } else { routes };
        let mut routes = routes.merge(operational_routes(metrics));
        if let Some(router) = router {
            let cluster = cluster.clone();
            let namespace_of = move |proof: &str| cluster.namespace_of(proof, &[Role::Worker, Role::Container]);
            routes = router.internal_routes(access.clone(), namespace_of, routes);
        }
        running.serve(listen(PLATFORM_PORT).await?, routes.layer(Extension(access)));

        let mut leadership = leader.map(|(name, lead)| (Leadership::new(&cluster, name), Some(lead)));
        let lead = async {
            match &mut leadership {
                Some((leadership, lead)) => leadership.hold(|| lead.take().into_iter().for_each(|lead| lead())).await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            () = lead => bail!("the Lease was lost, so another replica may be leading"),
            stopped = serve_until_stopped(running) => stopped?,
        }
        if let Some((leadership, _)) = leadership {
            leadership.release().await;
        }
        Ok(())
    }

    async fn controller(&self, cluster: &Cluster, running: &Running) -> Result<Service> {
        let (store, routers) = (self.open_store(cluster).await?, RouterPods::watch(cluster).await?);
        let claims = Claims { granted: self.settings.granted_namespaces() };
        let controller = Controller {
            store: store.clone(),
            storage: self
                .storage
                .as_ref()
                .map(|_| Arc::new(StorageClient(cluster.service("storage"))) as Arc<dyn Archives>),
            archive_limits: self.settings.archive_limits(),
            claims: claims.clone(),
            quotas: Quotas::new(&store, self.settings.namespace_limits()),
            database: None,
            routers: routers.clone(),
            logs: Arc::new(WorkerPods { cluster: cluster.clone(), pods: Pods::watch(cluster, Role::Worker).await }),
            installation: Arc::new(cluster.clone()),
            router_url: self.router_url.clone(),
            shutdown: running.shutdown(),
        };
        let cluster = cluster.clone();
        let lead = move || {
            report_events(&cluster, &store.routes);
            tokio::spawn(scission_cluster::keep_client_accounts(cluster));
            scission_controller::start_admitting_routes(store, claims, routers);
        };
        Ok(Service { routes: controller.into_routes(), leader: Some(("controller", Box::new(lead))) })
    }

    async fn storage(&self, cluster: &Cluster) -> Result<Service> {
        let spool = Scratch::reset(work_dir().join("scratch"))?;
        let storage = match &self.storage {
            Some(location) => Some(Arc::new(
                Storage::open(
                    location,
                    spool.path().into(),
                    self.settings.archive_limits(),
                    self.settings.namespace_limits(),
                )
                .await?,
            )),
            None => None,
        };
        Ok(Service {
            routes: scission_storage::routes(Arc::new(Collector { store: self.open_store(cluster).await?, storage })),
            leader: None,
        })
    }

    async fn buildmgr(&self, cluster: &Cluster, metrics: &mut Registry) -> Result<Service> {
        let store = self.open_store(cluster).await?;
        let pods = async |role, workloads| {
            BuilderPods::new(workloads, Pods::watch(cluster, role).await, self.settings.max_builds, self.max_pods)
        };
        let wasi = pods(Role::Builder, self.wasi_workloads(cluster, Role::Builder, "builder").await?).await;
        let workloads =
            Workloads::watch(cluster.clone(), Role::ContainerBuilder, self.template("build-fetcher")?, None);
        let containers = pods(Role::ContainerBuilder, workloads.await?).await;
        let builders =
            ByKind { wasi: self.registries.apply(wasi.clone(), &store.catalog)?, containers: containers.clone() };
        let start = scission_buildmgr::prepare(
            store.clone(),
            BuildQuota::around(builders, self.settings.namespace_builds),
            metrics,
        );
        let (cluster, idle) = (cluster.clone(), Duration::from_secs(self.scale_down_after));
        let lead = move || {
            report_events(&cluster, &store.packages);
            tokio::spawn(wasi.sweep(store.clone(), idle));
            tokio::spawn(containers.sweep(store, idle));
            start();
        };
        Ok(Service { leader: Some(("buildmgr", Box::new(lead))), ..Service::default() })
    }

    async fn poolmgr(&self, cluster: &Cluster) -> Result<Service> {
        let (store, pods) = (self.open_store(cluster).await?, Pods::watch(cluster, Role::Worker).await);
        let settings = PoolSettings {
            default_size: self.poolsize,
            most_pods: self.max_pods,
            calm: Duration::from_secs(self.scale_down_after),
        };
        let pools = Pools::new(
            store.clone(),
            self.wasi_workloads(cluster, Role::Worker, "worker").await?,
            pods.clone(),
            settings,
        );
        let containers = Containers::watch(cluster, store.clone(), self.template("sidecar")?, self.poolsize).await?;
        let workers = WorkerPods { cluster: cluster.clone(), pods }.with_pools(pools.clone(), containers.clone());
        let (routers, defaults) = (RouterPods::watch(cluster).await?, self.settings.function_limits());
        let routes = scission_cluster::wake_routes(pools.clone())
            .merge(scission_cluster::configuration_routes(cluster.clone(), store.clone()))
            .merge(containers.clone().wake_routes())
            .merge(ContainerLogs::routes(containers.clone()));
        let cluster = cluster.clone();
        let lead = move || {
            report_events(&cluster, &store.environments);
            report_events(&cluster, &store.functions);
            tokio::spawn(pools.manage());
            tokio::spawn(containers.manage(scission_poolmgr::start(store, workers, routers, defaults)));
        };
        Ok(Service { routes, leader: Some(("poolmgr", Box::new(lead))) })
    }

    async fn router(&self, cluster: &Cluster, running: &mut Running, metrics: &mut Registry) -> Result<Arc<Router>> {
        scission_sandbox::system::raise_open_file_limit();
        let backend = self.backend(cluster);
        let (functions, routes, revisions, timers) = tokio::try_join!(
            Table::open(&backend),
            Table::open(&backend),
            Table::open(&backend),
            Table::open(&backend)
        )?;
        let backends = RemoteBackends::watch(cluster.clone(), revisions).await;
        let router = Router::new(functions, routes, backends, self.settings.max_body_bytes(), metrics);
        let listener =
            Listener { tcp: listen(ROUTES_PORT).await?, tls: None, patience: self.settings.client_timeout() };
        running.spawn(router.clone().serve(listener, running.shutdown()));
        running.spawn(router.clone().fire_timers(timers, running.shutdown()));
        Ok(router)
    }

    fn backend(&self, cluster: &Cluster) -> Arc<dyn Backend> {
        Arc::new(CustomResources { client: cluster.kube.clone(), reads_configuration: self.role == PodRole::Poolmgr })
    }

    fn template(&self, name: &str) -> Result<serde_json::Value> {
        let path = Path::new(TEMPLATES).join(format!("{name}.json"));
        Ok(serde_json::from_slice(&std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?)?)
    }

    async fn wasi_workloads(&self, cluster: &Cluster, role: Role, template: &str) -> Result<Arc<Workloads>> {
        let compiler = cluster.service("compiler");
        let key = retrying(Duration::from_secs(300), || compiler.get("/key")).await?;
        Ok(Workloads::watch(cluster.clone(), role, self.template(template)?, Some(key)).await?)
    }

    async fn open_store(&self, cluster: &Cluster) -> Result<Store> {
        let containers =
            ContainerPolicy::Cluster { by_default: self.containers, except: self.containers_except.clone() };
        Ok(Store::open(&self.backend(cluster), crate::bundles::find()?.catalog().clone(), containers).await?)
    }
}

async fn serve_until_stopped(mut running: Running) -> Result<()> {
    running.interrupted().await;
    tokio::time::sleep(LINGER).await;
    running.drain().await;
    Ok(())
}

/// On both IP versions, where the pod has both.
async fn listen(port: u16) -> Result<tokio::net::TcpListener> {
    match process::listen(&format!("[::]:{port}")).await {
        Ok(listener) => Ok(listener),
        Err(_) => Ok(process::listen(&format!("0.0.0.0:{port}")).await?),
    }
}
