//! `scission internal pod ROLE`: one service in a pod, joined to the others through Kubernetes. The chart
//! writes these command lines; they are not for people.

use std::{path::PathBuf, sync::Arc, time::Duration};

use anyhow::{Context, Result, bail};
use axum::Extension;
use clap::{Args, ValueEnum};
use prometheus_client::registry::Registry;
use scission_api::{Access, AdminToken, retrying};
use scission_cluster::{
    BuilderPods, Cluster, ClusterAccess, Leadership, PORT, Pods, PoolSettings, Pools, RemoteBackends, Role, RouterPods,
    WorkerPods, Workloads, report_events,
};
use scission_controller::{Claims, Controller};
use scission_router::Router;
use scission_storage::{Archives, Collector, Location, Storage, StorageClient};
use scission_store::{Backend, CustomResources, Store, Table};
use scission_worker::Scratch;

use super::{
    RegistrySettings, Settings, guest_pod,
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
}

#[derive(Args)]
pub struct Pod {
    pub(super) role: PodRole,
    /// A directory for caches and temporary files.
    #[arg(long, default_value = "/var/lib/scission")]
    pub(super) work_dir: PathBuf,
    /// Without it, there is no storage.
    #[arg(long)]
    pub(super) storage: Option<Location>,
    #[arg(long, default_value = "")]
    router_url: String,
    /// The PodTemplateSpec of workers or builders, as JSON.
    #[arg(long)]
    pod_template: Option<PathBuf>,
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
        process::start_logging("info");
        let (mut running, mut metrics) = (Running::new()?, Registry::with_prefix("scission"));
        if matches!(self.role, PodRole::Worker | PodRole::Builder) {
            running.serve(listen(PORT).await?, guest_pod::routes(&self, metrics).await?);
            serve_until_stopped(running).await;
            return Ok(());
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
        let mut routes = routes.merge(operational_routes(metrics));
        if let Some(router) = router {
            routes = router.internal_routes(access.clone(), routes);
        }
        running.serve(listen(PORT).await?, routes.layer(Extension(access)));

        let mut leadership = leader.map(|(name, lead)| (Leadership::new(&cluster, name), Some(lead)));
        let lead = async {
            match &mut leadership {
                Some((leadership, lead)) => leadership.hold(|| lead.take().into_iter().for_each(|lead| lead())).await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            () = lead => bail!("the Lease was lost, so another replica may be leading"),
            () = serve_until_stopped(running) => {}
        }
        if let Some((leadership, _)) = leadership {
            leadership.release().await;
        }
        Ok(())
    }

    async fn controller(&self, cluster: &Cluster, running: &Running) -> Result<Service> {
        let (store, routers) = (open_store(cluster).await?, RouterPods::watch(cluster).await?);
        let claims = Claims { granted: self.settings.granted_namespaces() };
        let controller = Controller {
            store: store.clone(),
            storage: self
                .storage
                .as_ref()
                .map(|_| Arc::new(StorageClient(cluster.service("storage"))) as Arc<dyn Archives>),
            archive_limits: self.settings.archive_limits(),
            claims: claims.clone(),
            routers: routers.clone(),
            logs: Arc::new(WorkerPods { cluster: cluster.clone(), pods: Pods::watch(cluster, Role::Worker).await }),
            router_url: self.router_url.clone(),
            shutdown: running.shutdown(),
        };
        let cluster = cluster.clone();
        let lead = move || {
            report_events(&cluster, &store.routes, |status| &status.readiness);
            tokio::spawn(scission_cluster::keep_client_accounts(cluster));
            scission_controller::start_admitting_routes(store, claims, routers);
        };
        Ok(Service { routes: controller.into_routes(), leader: Some(("controller", Box::new(lead))) })
    }

    async fn storage(&self, cluster: &Cluster) -> Result<Service> {
        let spool = Scratch::reset(self.work_dir.join("scratch"))?;
        let storage = match &self.storage {
            Some(location) => {
                Some(Arc::new(Storage::open(location, spool.path().into(), self.settings.archive_limits()).await?))
            }
            None => None,
        };
        Ok(Service {
            routes: scission_storage::routes(Arc::new(Collector { store: open_store(cluster).await?, storage })),
            leader: None,
        })
    }

    async fn buildmgr(&self, cluster: &Cluster, metrics: &mut Registry) -> Result<Service> {
        let (store, workloads) = (open_store(cluster).await?, self.workloads(cluster, Role::Builder).await?);
        let builders = BuilderPods::new(
            workloads,
            Pods::watch(cluster, Role::Builder).await,
            self.settings.max_builds,
            self.max_pods,
        );
        let with_registries = self.registries.apply(builders.clone(), &store.catalog)?;
        let start = scission_buildmgr::prepare(store.clone(), with_registries, metrics);
        let (cluster, idle) = (cluster.clone(), Duration::from_secs(self.scale_down_after));
        let lead = move || {
            report_events(&cluster, &store.packages, |status| &status.readiness);
            tokio::spawn(builders.sweep(store, idle));
            start();
        };
        Ok(Service { leader: Some(("buildmgr", Box::new(lead))), ..Service::default() })
    }

    async fn poolmgr(&self, cluster: &Cluster) -> Result<Service> {
        let (store, pods) = (open_store(cluster).await?, Pods::watch(cluster, Role::Worker).await);
        let settings = PoolSettings {
            default_size: self.poolsize,
            most_pods: self.max_pods,
            calm: Duration::from_secs(self.scale_down_after),
        };
        let pools = Pools::new(store.clone(), self.workloads(cluster, Role::Worker).await?, pods.clone(), settings);
        let workers = WorkerPods { cluster: cluster.clone(), pods }.with_pools(pools.clone());
        let (routers, defaults) = (RouterPods::watch(cluster).await?, self.settings.function_limits());
        let (routes, cluster) = (scission_cluster::wake_routes(pools.clone()), cluster.clone());
        let lead = move || {
            report_events(&cluster, &store.environments, |status| &status.readiness);
            report_events(&cluster, &store.functions, |status| &status.readiness);
            tokio::spawn(pools.manage());
            scission_poolmgr::start(store, workers, routers, defaults);
        };
        Ok(Service { routes, leader: Some(("poolmgr", Box::new(lead))) })
    }

    async fn router(&self, cluster: &Cluster, running: &mut Running, metrics: &mut Registry) -> Result<Arc<Router>> {
        scission_sandbox::system::raise_open_file_limit();
        let backend = backend(cluster);
        let (functions, routes, revisions) =
            tokio::try_join!(Table::open(&backend), Table::open(&backend), Table::open(&backend))?;
        let backends = RemoteBackends::new(cluster.clone(), Pods::watch(cluster, Role::Worker).await, revisions);
        let router = Router::new(functions, routes, backends, self.settings.max_body_bytes(), metrics);
        running.spawn(router.clone().serve(listen(ROUTES_PORT).await?, running.shutdown()));
        Ok(router)
    }

    async fn workloads(&self, cluster: &Cluster, role: Role) -> Result<Arc<Workloads>> {
        let template =
            serde_json::from_slice(&std::fs::read(self.pod_template.as_ref().context("--pod-template is required")?)?)?;
        let compiler = cluster.service("compiler");
        let key = retrying(Duration::from_secs(300), || compiler.get("/key")).await?;
        Ok(Workloads::watch(cluster.clone(), role, template, key).await?)
    }
}

async fn serve_until_stopped(mut running: Running) {
    running.interrupted().await;
    tokio::time::sleep(LINGER).await;
    running.drain().await;
}

/// On both IP versions, where the pod has both.
async fn listen(port: u16) -> Result<tokio::net::TcpListener> {
    match process::listen(&format!("[::]:{port}")).await {
        Ok(listener) => Ok(listener),
        Err(_) => Ok(process::listen(&format!("0.0.0.0:{port}")).await?),
    }
}

fn backend(cluster: &Cluster) -> Arc<dyn Backend> {
    Arc::new(CustomResources(cluster.kube.clone()))
}

async fn open_store(cluster: &Cluster) -> Result<Store> {
    Ok(Store::open(&backend(cluster), super::bundles::find()?.catalog().clone()).await?)
}
