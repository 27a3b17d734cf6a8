//! One revision on this worker: starting its instances, and letting them go when they are idle.

use std::{
    path::Path,
    sync::{
        Arc, OnceLock, Weak,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use http::HeaderMap;
use parking_lot::Mutex;
use scission_model::{AllowedHost, CONFIGURATION_HEADER, Fault, LogStream, Result, Revision};
use scission_sandbox::{
    Access, ConnectionPool, CpuAccount, CpuShare, DiskQuota, FilesGrant, Grants, GuestError, Limits, MemoryLimit,
    Mount, NetGrant, Network, Setup, Source, StdioGrant, VolumeThreads,
};
use tokio::{sync::OnceCell, time::Instant};

use super::{
    code::{FunctionCode, LoadedCode, PACKAGE_PATH},
    concurrency::ConcurrencyLimit,
    configuration::{Configured, Files, Reader},
    instance::FunctionInstance,
    instances::Instances,
    invocation::Invocation,
    logs::{FunctionLog, InstanceLog},
    outgoing::Outgoing,
    pool::Evictable,
    resources::Resources,
    share::Share,
    shared_task::SharedTask,
    sharing::Sharing,
    snapshots::Snapshots,
    state::FunctionState,
    work::Finishing,
};
use crate::{cache::Workspace, program::Programs};

/// Tells the `--fntimeout` to a package's own module, and to a loader with signatures, as Lambda's handlers ask for it.
const TIMEOUT_VARIABLE: &str = "SCISSION_TIMEOUT_SECONDS";
/// Tells the same guests that a response which has begun may outlast that.
const STREAMING_VARIABLE: &str = "SCISSION_STREAMING";
const SIGNATURE_VARIABLE: &str = "SCISSION_SIGNATURE";

pub struct HostedFunction {
    pub(super) resources: Arc<Resources>,
    pub(super) revision: Arc<Revision>,
    pub(super) code: FunctionCode,
    pub(super) pool: Arc<Instances>,
    /// Known once an instance has started on this worker.
    pub(super) sharing: OnceLock<Sharing>,
    pub(super) learning: SharedTask<Result<Sharing, Fault>>,
    pub(super) finishing: Finishing,
    pub(super) snapshots: Snapshots,
    pub(super) log: Arc<FunctionLog>,
    pub(super) concurrency: ConcurrencyLimit,
    pub(super) cpu: Arc<CpuAccount>,
    pub(super) busy_micros: AtomicU64,
    limits: Limits,
    connections: Arc<ConnectionPool>,
    share: Arc<Share>,
    preparing: SharedTask<Result<LoadedCode>>,
    volume_threads: OnceCell<Arc<VolumeThreads>>,
    /// Set if the function declares secrets or config maps.
    configured: Option<Arc<Configured>>,
    /// Set once an instance has started, if the function has state.
    state: OnceCell<Arc<FunctionState>>,
    retired: AtomicBool,
    last_start: Mutex<Instant>,
}

/// What an instance starts from.
pub(super) struct Prepared {
    code: LoadedCode,
    files: Option<Arc<Files>>,
}

impl Prepared {
    pub fn is_concurrent(&self) -> bool {
        self.code.program.get().is_ok_and(|loaded| loaded.program.is_concurrent())
    }
}

impl HostedFunction {
    pub(super) fn new(resources: Arc<Resources>, revision: Arc<Revision>, log: Arc<FunctionLog>) -> Self {
        let (limits, spec, namespace) = (revision.spec.limits, &revision.spec.function_spec, revision.namespace());
        // A snapshot would freeze whatever the function had read from a volume while it loaded.
        let may_snapshot = !spec.no_snapshot && spec.volumes.is_empty() && revision.spec.runtime.is_some();
        let (cache, directory) = resources.snapshot_place(&revision);
        let share = resources.room.share_of(namespace, resources.confinement.namespace_memory_bytes);
        Self {
            code: FunctionCode::new(resources.package_directory(&revision.key())),
            pool: Arc::new(Instances::new(spec.once_only)),
            sharing: OnceLock::new(),
            learning: SharedTask::default(),
            finishing: Finishing::default(),
            snapshots: Snapshots::new(cache, directory, log.clone(), may_snapshot),
            concurrency: ConcurrencyLimit::new(limits.concurrency),
            cpu: resources.programs.sandbox.governor().cpu.account_of(namespace),
            busy_micros: AtomicU64::new(0),
            limits: Limits {
                memory: MemoryLimit { bytes: limits.memory_bytes, setting: "--maxmemory" },
                budget: share.memory.clone(),
                cpu: limits.millicores.map(|millicores| Arc::new(CpuShare::new(millicores))),
                namespace: Some(namespace.clone()),
            },
            connections: ConnectionPool::new(share.memory.clone()),
            share,
            preparing: SharedTask::default(),
            volume_threads: OnceCell::new(),
            configured: (!spec.declared().is_empty()).then(Arc::default),
            state: OnceCell::new(),
            retired: AtomicBool::new(false),
            last_start: Instant::now().into(),
            resources,
            revision,
            log,
        }
    }

    fn reader(&self) -> Reader<'_> {
        let Resources { platform, private, private_reserve: reserve, .. } = &*self.resources;
        Reader { platform, private, reserve, revision: &self.revision, log: &self.log }
    }

    /// Returns the version of the configuration that the request must see, if the files here may be older.
    pub(super) fn awaited_configuration(&self, headers: &HeaderMap) -> Option<u64> {
        let configured = self.configured.as_ref()?;
        headers.get(CONFIGURATION_HEADER)?.to_str().ok()?.parse().ok().filter(|version| configured.is_behind(*version))
    }

    /// Reads the secrets and config maps again, or waits for a read that is in progress.
    pub(super) async fn reconfigure(self: &Arc<Self>, version: u64) -> Result<Option<Arc<Files>>> {
        let Some(configured) = &self.configured else { return Ok(None) };
        let (function, refreshed) = (self.clone(), configured.clone());
        let refresh = async move {
            let evict = || {
                function.pool.drain();
                function.snapshots.discard();
            };
            refreshed.refresh(function.reader(), version, evict).await
        };
        configured.refreshing.join(refresh).await.map(Some)
    }

    /// Fetches and compiles whatever this worker still lacks. Requests share that work, and it goes on without them.
    pub(super) async fn prepare(self: &Arc<Self>) -> Result<Prepared> {
        let function = self.clone();
        let code = match self.code.get_loaded() {
            Some(code) => code,
            None => self.preparing.join(async move { function.load_code().await }).await?,
        };
        let files = match self.configured.as_ref().and_then(|configured| configured.files()) {
            None => self.reconfigure(0).await?,
            present => present,
        };
        Ok(Prepared { code, files })
    }

    /// A cold start. What the instance does while it loads is attributed to `invocation`.
    pub(super) async fn start(
        &self,
        prepared: Prepared,
        invocation: &Invocation,
    ) -> Result<Box<FunctionInstance>, GuestError> {
        let (began, Prepared { code: LoadedCode { program, package }, files }) = (Instant::now(), prepared);
        let Resources { programs, room, metrics, .. } = &*self.resources;
        let slot = room.reserve(&self.share, programs.sandbox.governor()).await?;

        let (loaded, tmp) = (program.get()?, programs.fetcher.scratch.unmade_directory());
        let current = Arc::new(Mutex::new(invocation.clone()));
        let log = InstanceLog::new(self.log.clone(), current.clone());
        let (written, state) = (log.clone(), self.state().await?);
        let setup = Setup {
            limits: self.limits.clone(),
            grants: Grants {
                stdio: self.stdio_grant(!loaded.signatures.is_empty(), files.as_deref()),
                files: self.files_grant(&tmp, loaded.files.as_deref(), files.as_deref()).await?,
                net: self.net_grant(log.clone())?,
                state: state.map(|state| state as _),
                logging: Some(log.clone()),
                ..Grants::default()
            },
            output: Arc::new(move |stream: LogStream, bytes: &[u8]| written.write(stream, bytes)),
        };
        metrics.starts.inc();
        *self.last_start.lock() = began;
        let (entry_point, is_check) = (self.revision.spec.function_spec.entry_point(), invocation.is_load_check());
        let (mut guest, is_resumed) =
            self.snapshots.start(&loaded.program, setup, entry_point, files.as_deref(), is_check).await?;
        let sharing = match self.sharing.get() {
            Some(known) => *known,
            None => Sharing::of(&self.revision.spec.function_spec, guest.describe().await?)?,
        };
        metrics.resumes.inc_by(is_resumed.into());
        metrics.start_durations.observe(began.elapsed());
        Ok(Box::new(FunctionInstance {
            guest,
            sharing,
            log,
            invocation: current,
            files,
            _tmp: tmp,
            _package: package,
            program,
            _slot: slot,
        }))
    }

    async fn state(&self) -> Result<Option<Arc<FunctionState>>> {
        let Some(spec) = &self.revision.spec.function_spec.state else { return Ok(None) };
        let open = async || FunctionState::open(&self.resources, &self.revision.function_key(), spec).map(Arc::new);
        self.state.get_or_try_init(open).await.cloned().map(Some)
    }

    fn stdio_grant(&self, has_signatures: bool, configuration: Option<&Files>) -> StdioGrant {
        let spec = &self.revision.spec;
        let (mut literals, sourced) =
            (self.revision.variables(), configuration.map(|files| files.variables.clone()).unwrap_or_default());
        literals.retain(|variable| !sourced.contains_key(&variable.name));
        let own = literals.into_iter().map(|variable| (variable.name, variable.value)).chain(sourced);
        let timeout = (spec.runtime.is_none() || has_signatures)
            .then(|| (TIMEOUT_VARIABLE.into(), spec.limits.timeout_seconds.to_string()));
        let streaming =
            timeout.as_ref().and(spec.function_spec.streaming).map(|_| (STREAMING_VARIABLE.into(), "1".into()));
        let signature = spec.function_spec.signature.as_ref().map(|name| (SIGNATURE_VARIABLE.into(), name.to_string()));
        let state = self.state.get().into_iter().flat_map(|state| state.variables());
        StdioGrant {
            arguments: vec![spec.function.to_string()],
            variables: own.chain(timeout).chain(streaming).chain(signature).chain(state).collect(),
            working_directory: PACKAGE_PATH,
        }
    }

    async fn files_grant(
        &self,
        tmp: &Workspace,
        bundle: Option<&Path>,
        configuration: Option<&Files>,
    ) -> Result<FilesGrant> {
        let mut mounts = vec![Mount::new(&self.code.package, PACKAGE_PATH, Access::Read)];
        mounts.extend(bundle.map(|bundle| Mount::new(bundle, "/env", Access::Read)));
        mounts.extend(configuration.into_iter().flat_map(Files::mounts));
        mounts.extend(self.state.get().map(|state| state.mount()));
        // A full disk leaves this out, and a snapshot knows its directories by their order, so it comes last.
        mounts.push(Mount::new(tmp.path(), "/tmp", Access::Create));
        let mut volumes = Vec::new();
        for volume in &self.revision.spec.function_spec.volumes {
            let host = self.resources.platform.get()?.volume(self.revision.namespace(), volume)?;
            let access = if volume.read_only { Access::Read } else { Access::Write };
            volumes.push(Mount::new(host, volume.mount_path.clone(), access));
        }
        let volumes = match volumes.is_empty() {
            true => None,
            false => {
                Some(self.volume_threads.get_or_try_init(async || VolumeThreads::new()).await?.open(volumes).await?)
            }
        };
        let quota = DiskQuota::new(vec![tmp.path().into()], self.resources.confinement.tmp_bytes, "--max-tmp-mib");
        Ok(FilesGrant { mounts, volumes, quota })
    }

    fn net_grant(&self, log: Arc<InstanceLog>) -> Result<NetGrant> {
        let namespace = self.revision.namespace().clone();
        let is_confined =
            self.resources.confinement.private_hosts.as_ref().is_some_and(|free| !free.contains(&namespace));
        let confine = |host: AllowedHost| if is_confined { host.public_only() } else { host };
        let hosts = self.revision.spec.function_spec.parsed_allowed_hosts()?.into_iter().map(confine).collect();
        let keyspace = self.state.get().map(|state| state.keyspace.clone());
        let outgoing = Outgoing { platform: self.resources.platform.clone(), namespace, keyspace, log };
        Ok(NetGrant { network: Network::Hosts(hosts, self.connections.clone()), neighbours: Some(Arc::new(outgoing)) })
    }

    pub(super) async fn load_code(self: &Arc<Self>) -> Result<LoadedCode> {
        let programs = &self.resources.programs;
        let optimize = |source| tokio::spawn(Self::optimize(Arc::downgrade(self), programs.clone(), source));
        self.code.get(programs, &self.revision, || self.activate(), optimize).await
    }

    async fn optimize(function: Weak<Self>, programs: Arc<Programs>, source: Source) {
        let optimized = programs.optimized(&source).await;
        let Some(function) = function.upgrade() else { return };
        let note = match optimized {
            Ok(program) => {
                function.code.replace(program).await;
                function.pool.serial.clear();
                function.pool.shared.supersede();
                "optimised code has replaced the quick compile; instances start afresh".into()
            }
            Err(error) => format!("optimising this function failed: {error}; it keeps running on slower code"),
        };
        function.log.note(&note);
    }

    /// Returns an instance to the pool, after a request or a load check that went well.
    pub(super) fn release(&self, instance: Box<FunctionInstance>) {
        instance.log.flush();
        let sharing = instance.sharing;
        self.pool.serial.put(instance);
        // Set last, so that a request that finds it also finds the instance.
        self.sharing.get_or_init(|| sharing);
    }

    /// Has the host sweep this revision, and evict its instances when it needs room.
    pub(super) fn activate(&self) {
        self.resources.room.pools.add(self.revision.key(), &self.pool);
    }

    /// Evicts the instances that have been idle too long, and unloads the code once no instance is left.
    pub(super) fn sweep(&self, is_overloaded: bool) {
        if self.is_retired() {
            self.pool.drain();
        }
        let limits = self.revision.spec.limits;
        self.busy_micros.fetch_add(self.pool.shared.sweep(limits.timeout()).as_micros() as u64, Relaxed);
        let idle_timeout = if is_overloaded { Duration::ZERO } else { limits.idle_timeout() };
        let since = Instant::now().checked_sub(idle_timeout);
        since.inspect(|since| self.pool.evict(*since));
        // Loading the code again would restart its optimisation.
        let is_optimizing = self.code.is_optimizing() && !self.is_retired();
        // A function that uses each instance once never has an idle one, however busy it is.
        let is_between_requests =
            self.revision.spec.function_spec.once_only && !self.is_retired() && Some(*self.last_start.lock()) > since;
        if !(is_optimizing || is_between_requests || self.snapshots.is_being_written()) {
            self.code.unload_if_unused(|| self.snapshots.close());
        }
    }

    /// How long ago the revision came to this worker, or last started an instance.
    pub(super) fn since_last_start(&self) -> Duration {
        self.last_start.lock().elapsed()
    }

    pub(super) fn set_retired(&self, retired: bool) {
        self.retired.store(retired, Relaxed);
    }

    pub(super) fn is_retired(&self) -> bool {
        self.retired.load(Relaxed)
    }
}
