//! Wires the platform's own services, which have access to Kubernetes: the controller, storage, buildmgr, poolmgr,
//! the router and state. The compiler starts here too, though its routes are in `guest_pods`.

use std::{pin::Pin, sync::Arc, time::Duration};

use anyhow::Result;
use axum::Extension;
use prometheus_client::registry::Registry;
use scission_api::{Access, AdminToken, Listener, audited, retrying};
use scission_cluster::{
    BuilderPods, ByKind, Cluster, ClusterAccess, ClusterInstallation, ContainerLogs, Containers, Pods, PoolSettings,
    Pools, RemoteBackends, RemoteKeys, Role, RouterPods, WorkerPods, Workloads, report_events,
};
use scission_controller::{Claims, Controller, Quotas};
use scission_dispatch::Dispatcher;
use scission_model::{ConfigMapSpec, ContainerPolicy, SecretSpec};
use scission_router::Router;
use scission_state::RemoteState;
use scission_storage::{Archives, Collector, Storage, StorageClient};
use scission_store::{Backend, CustomResources, Kind, Store, Table};
use scission_worker::Scratch;
use tokio_util::sync::CancellationToken;

use super::{
    build_quota::BuildQuota,
    chart::{pod_template, work_dir},
    fair_backends::FairBackends,
    flags::{Pod, PodRole},
    guest_pods, state_store,
};
use crate::{
    audit, bundles,
    listeners::{Running, listen_everywhere},
    probes::operational_routes,
};

const ROUTES_PORT: u16 = 8888;
/// The pods that may call functions and use state on behalf of their namespace.
const FUNCTION_ROLES: &[Role] = &[Role::Worker, Role::Container];

/// The name of a Lease, and the work to start once this replica holds that Lease.
pub type Leader = (&'static str, Box<dyn FnOnce()>);

/// What a role serves on the platform's port, and what only its leader does.
#[derive(Default)]
pub struct Service {
    pub routes: axum::Router,
    pub leader: Option<Leader>,
    /// What a pod that is told to stop must finish while it still serves its routes.
    pub wind_down: Option<Pin<Box<dyn Future<Output = ()> + Send>>>,
}

impl Pod {
    /// Starts this pod's service, and adds access control, auditing and probes to its routes.
    pub(super) async fn platform_service(
        &self,
        cluster: &Cluster,
        running: &mut Running,
        mut metrics: Registry,
    ) -> Result<Service> {
        let access: Arc<dyn Access> = match self.role {
            PodRole::Controller | PodRole::Storage | PodRole::Compiler => Arc::new(ClusterAccess::new(cluster.clone())),
            _ => Arc::new(AdminToken::new(&cluster.token)),
        };
        let mut router = None;
        let Service { routes, leader, wind_down } = match self.role {
            PodRole::Controller => self.controller(cluster, running).await?,
            PodRole::Storage => self.storage(cluster).await?,
            PodRole::Buildmgr => self.buildmgr(cluster, &mut metrics).await?,
            PodRole::Poolmgr => self.poolmgr(cluster).await?,
            PodRole::State => self.state(cluster, &mut metrics).await?,
            PodRole::Router => {
                router = Some(self.router(cluster, running, &mut metrics).await?);
                Service::default()
            }
            _ => Service { routes: guest_pods::compiler_routes(self)?, ..Service::default() },
        };
        let is_api = matches!(self.role, PodRole::Controller | PodRole::Storage);
        let routes = if is_api { audited(routes, audit::to_log()) } else { routes };
        let mut routes = routes.merge(operational_routes(metrics));
        if let Some(router) = router {
            let cluster = cluster.clone();
            let namespace_of = move |proof: &str| cluster.namespace_of(proof, FUNCTION_ROLES);
            routes = router.internal_routes(access.clone(), namespace_of, routes);
        }
        Ok(Service { routes: routes.layer(Extension(access)), leader, wind_down })
    }

    async fn controller(&self, cluster: &Cluster, running: &Running) -> Result<Service> {
        let (store, routers) = (self.open_store(cluster).await?, RouterPods::watch(cluster).await?);
        let claims = Claims { granted: self.settings.granted_namespaces() };
        let (state, has_state) = (self.remote_state(cluster), !self.no_state);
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
            keys: state.clone(),
            queues: state.clone(),
            installation: Arc::new(ClusterInstallation { cluster: cluster.clone(), has_state }),
            router_url: self.router_url.clone(),
            shutdown: running.shutdown(),
        };
        let cluster = cluster.clone();
        let lead = move || {
            report_events(&cluster, &store.routes);
            report_events(&cluster, &store.canaries);
            if has_state {
                scission_controller::start_clearing_keyspaces(store.clone(), state);
            } else {
                scission_cluster::start_refusing_triggers(&store.mqtriggers);
            }
            tokio::spawn(scission_cluster::keep_client_accounts(cluster));
            scission_controller::start_running_canaries(store.clone(), routers.clone());
            scission_controller::start_admitting_routes(store, claims, routers);
        };
        Ok(Service { routes: controller.into_routes(), leader: Some(("controller", Box::new(lead))), wind_down: None })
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
        let collector = Collector { store: self.open_store(cluster).await?, storage };
        if !self.keep_superseded {
            collector.start_removing_superseded();
        }
        Ok(Service { routes: scission_storage::routes(Arc::new(collector)), ..Service::default() })
    }

    async fn buildmgr(&self, cluster: &Cluster, metrics: &mut Registry) -> Result<Service> {
        let store = self.open_store(cluster).await?;
        let pods = async |role, workloads| {
            BuilderPods::new(workloads, Pods::watch(cluster, role).await, self.settings.max_builds, self.max_pods)
        };
        let wasi = pods(Role::Builder, self.wasi_workloads(cluster, Role::Builder, "builder").await?).await;
        let workloads = Workloads::watch(cluster.clone(), Role::ContainerBuilder, pod_template("build-fetcher")?, None);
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
            max_pods: self.max_pods,
            scale_down_after: Duration::from_secs(self.scale_down_after),
        };
        let pools = Pools::new(
            store.clone(),
            self.wasi_workloads(cluster, Role::Worker, "worker").await?,
            pods.clone(),
            settings,
        );
        let containers = Containers::watch(cluster, store.clone(), pod_template("sidecar")?, self.poolsize).await?;
        let workers = WorkerPods { cluster: cluster.clone(), pods }.with_pools(pools.clone(), containers.clone());
        let (routers, defaults) = (RouterPods::watch(cluster).await?, self.settings.function_limits());
        let routes = scission_cluster::wake_routes(pools.clone())
            .merge(scission_cluster::configuration_routes(cluster.clone(), store.clone()))
            .merge(scission_cluster::key_hash_routes(store.clone()))
            .merge(containers.clone().wake_routes())
            .merge(ContainerLogs::routes(containers.clone()));
        let cluster = cluster.clone();
        let lead = move || {
            report_events(&cluster, &store.environments);
            report_events(&cluster, &store.functions);
            tokio::spawn(pools.manage());
            tokio::spawn(containers.manage(scission_poolmgr::start(store, workers, routers, defaults)));
        };
        Ok(Service { routes, leader: Some(("poolmgr", Box::new(lead))), wind_down: None })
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
        let backends = FairBackends::new(RemoteBackends::watch(cluster.clone(), revisions).await);
        let router = Router::new(
            functions,
            routes,
            backends,
            self.remote_state(cluster),
            Arc::new(RemoteKeys::new(cluster)),
            self.settings.router_settings(),
            metrics,
        );
        let limits = self.settings.caller_limits(true);
        let listener = Listener { tcp: listen_everywhere(ROUTES_PORT).await?, tls: None, limits };
        running.spawn(router.clone().serve(listener, running.shutdown()));
        running.spawn(router.clone().fire_timers(timers, running.shutdown()));
        Ok(router)
    }

    async fn state(&self, cluster: &Cluster, metrics: &mut Registry) -> Result<Service> {
        scission_sandbox::system::raise_open_file_limit();
        let (store, routers) = (self.open_store(cluster).await?, RouterPods::watch(cluster).await?);
        let (engine, triggers) = (state_store::open(self).await?, store.mqtriggers.clone());
        let private_hosts = self.settings.confinement().private_hosts;
        let dispatcher = Dispatcher::new(store, engine.clone(), routers, private_hosts, metrics);

        // The dispatcher stops before the routes do, because the calls that it waits for may still use state.
        let stop = CancellationToken::new();
        let dispatching = tokio::spawn(dispatcher.clone().run(stop.clone()));
        let wind_down = async move {
            stop.cancel();
            let _ = dispatching.await;
        };

        let (callers, cluster) = (cluster.clone(), cluster.clone());
        let routes = scission_state::routes(engine, move |proof: &str| callers.namespace_of(proof, FUNCTION_ROLES));
        let lead = move || {
            report_events(&cluster, &triggers);
            dispatcher.lead();
        };
        let mut service = Service { routes, leader: None, wind_down: Some(Box::pin(wind_down)) };
        match self.state_database {
            Some(_) => service.leader = Some(("state", Box::new(lead))),
            // Only one pod can open the file. With a Lease, an outage of Kubernetes' API would stop that pod.
            None => lead(),
        }
        Ok(service)
    }

    fn remote_state(&self, cluster: &Cluster) -> Arc<RemoteState> {
        Arc::new(RemoteState::new((!self.no_state).then(|| cluster.service("state"))))
    }

    fn backend(&self, cluster: &Cluster) -> Arc<dyn Backend> {
        let watched_configuration = match self.role {
            PodRole::Poolmgr => vec![Kind::of::<SecretSpec>(), Kind::of::<ConfigMapSpec>()],
            PodRole::State => vec![Kind::of::<SecretSpec>()],
            _ => Vec::new(),
        };
        Arc::new(CustomResources { client: cluster.kube.clone(), watched_configuration })
    }

    /// Waits for the compiler, because these pods need its public key to verify compiled code.
    async fn wasi_workloads(&self, cluster: &Cluster, role: Role, template: &str) -> Result<Arc<Workloads>> {
        let compiler = cluster.service("compiler");
        let key = retrying(Duration::from_secs(300), || compiler.get("/key")).await?;
        Ok(Workloads::watch(cluster.clone(), role, pod_template(template)?, Some(key)).await?)
    }

    async fn open_store(&self, cluster: &Cluster) -> Result<Store> {
        let containers =
            ContainerPolicy::Cluster { by_default: self.containers, except: self.containers_except.clone() };
        Ok(Store::open(&self.backend(cluster), bundles::find()?.catalog().clone(), containers).await?)
    }
}
