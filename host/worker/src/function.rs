//! One revision on this worker: its package on disk, and its instances. An instance is either
//! idle here or owned by one request, so eviction never touches a request in flight.

use std::{
    path::PathBuf,
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
};

use futures::future::OptionFuture;
use http::HeaderMap;
use parking_lot::Mutex;
use scission_archive::open_dir;
use scission_model::{
    AllowedHost, CONFIGURATION_HEADER, Error, Failure, LogStream, Result, Revision, text::head_and_tail,
};
use scission_sandbox::{
    Access, CpuShare, DiskQuota, GuestError, Instance, MemoryBudget, MemoryLimit, Mount, Network, ServerProgram, Setup,
    Shortage, Source,
};
use tokio::{
    sync::OwnedSemaphorePermit,
    time::{Instant, timeout},
};
use tokio_util::task::AbortOnDropHandle;

use crate::{
    FunctionHost, Programs,
    cache::Lease,
    configuration::{Configured, Files, Reader},
    entry_point::choose_module,
    lineage::{Lineage, Outgoing},
    logs::{FunctionLog, InstanceLog},
    programs::Held,
    quote::quote_sources,
    scratch::Workspace,
    snapshots::Snapshots,
    turns::Turns,
};

const PACKAGE_PATH: &str = "/userfunc/deployarchive";
/// Tells a package's own module its `--fntimeout`.
const TIMEOUT_VARIABLE: &str = "SCISSION_TIMEOUT_SECONDS";
const MAX_LOAD_LOG_BYTES: usize = 8 * 1024;

pub struct HostedFunction {
    pub(crate) host: Arc<FunctionHost>,
    pub(crate) revision: Arc<Revision>,
    package: PathBuf,
    pub(crate) log: Arc<FunctionLog>,
    cpu: Option<Arc<CpuShare>>,
    pub(crate) turns: Turns,
    pub(crate) busy_micros: AtomicU64,
    memory: Arc<MemoryBudget>,
    /// With the lease on the package.
    program: tokio::sync::Mutex<Option<(Arc<Held<ServerProgram>>, Lease)>>,
    /// The work of replacing a quick compile, which ends with this function.
    optimizing: Mutex<Option<AbortOnDropHandle<()>>>,
    /// The most recently used is last, and is used next, so that the others can expire.
    idle: Mutex<Vec<(Instant, Box<Live>)>>,
    retired: AtomicBool,
    /// Set if it declares secrets or config maps.
    configured: Option<Configured>,
    snapshots: Option<Snapshots>,
    last_start: Mutex<Instant>,
}

/// An instance with all that it holds.
pub(crate) struct Live {
    pub instance: Instance,
    log: Arc<InstanceLog>,
    outgoing: Arc<Outgoing>,
    files: Option<Arc<Files>>,
    _tmp: Workspace,
    _package: Lease,
    program: Arc<Held<ServerProgram>>,
    _slot: OwnedSemaphorePermit,
}

impl Live {
    pub fn begin(&self, lineage: Lineage) {
        self.log.begin(&lineage.request_id);
        *self.outgoing.lineage.lock() = lineage;
    }
}

impl HostedFunction {
    pub(crate) fn new(
        host: Arc<FunctionHost>,
        revision: Arc<Revision>,
        package: PathBuf,
        log: Arc<FunctionLog>,
    ) -> Self {
        let (limits, spec) = (revision.spec.limits, &revision.spec.function_spec);
        // What loading read from a volume could never be refreshed.
        let may_snapshot = !spec.no_snapshot && spec.volumes.is_empty() && revision.spec.runtime.is_some();
        let (cache, directory) = host.snapshot_place(&revision);
        Self {
            snapshots: may_snapshot.then(|| Snapshots::new(cache, directory, log.clone())),
            last_start: Instant::now().into(),
            configured: (!revision.spec.function_spec.declared().is_empty()).then(Configured::default),
            memory: host.memory_for(revision.namespace()),
            host,
            revision,
            package,
            log,
            cpu: limits.millicores.map(|millicores| Arc::new(CpuShare::new(millicores))),
            turns: Turns::new(limits.concurrency),
            busy_micros: AtomicU64::new(0),
            program: tokio::sync::Mutex::default(),
            optimizing: Mutex::default(),
            idle: Mutex::default(),
            retired: AtomicBool::new(false),
        }
    }

    pub(crate) async fn check(self: &Arc<Self>) -> Result<Result<(), Failure>> {
        let began = jiff::Timestamp::now();
        let limit = self.revision.spec.limits.timeout();
        let start = async || {
            timeout(limit, self.start(&Lineage::of_load_check())).await.unwrap_or_else(|_| {
                let seconds = limit.as_secs();
                Err(GuestError::OverLimit(
                    "time",
                    format!("it took more than {seconds} s; raise the limit with --fntimeout"),
                ))
            })
        };
        let started = async {
            // Compiling has a limit of its own.
            let _program = self.program().await?;
            self.reconfigure(None).await?;
            let live = start().await?;
            // An instance of the snapshot proves it, and takes less memory.
            match OptionFuture::from(self.snapshots.as_ref().map(Snapshots::settled)).await {
                Some(true) => drop(live),
                _ => return Ok(live),
            }
            start().await
        };
        let mut failure = match started.await {
            Ok(live) => {
                self.put_idle(live);
                return Ok(Ok(()));
            }
            Err(GuestError::Platform(error)) if error.is_transient() => return Err(error),
            Err(error @ GuestError::NoRoom(Shortage::Instances | Shortage::Process)) => {
                return Err(Error::unavailable(error));
            }
            Err(GuestError::Platform(error)) => Failure::new(error),
            Err(GuestError::Rejected(mut diagnostics)) if !diagnostics.is_empty() => {
                quote_sources(&mut diagnostics, &[(&self.package, PACKAGE_PATH)]);
                Failure { message: diagnostics[0].headline(), diagnostics, log: String::new() }
            }
            Err(error) => Failure::new(format_args!("loading failed: {error}")),
        };
        let printed = self.log.lines().into_iter().filter(|line| line.time >= began && line.request_id.is_empty());
        failure.log =
            head_and_tail(&printed.map(|line| line.text + "\n").collect::<String>(), MAX_LOAD_LOG_BYTES).into();
        failure.texts().for_each(|text| self.log.conceal(text));
        Ok(Err(failure))
    }

    fn reader(&self) -> Reader<'_> {
        Reader { host: &self.host, revision: &self.revision, log: &self.log }
    }

    /// The version that a request must see, if the files may be older.
    pub(crate) fn awaited_configuration(&self, headers: &HeaderMap) -> Option<u64> {
        let configured = self.configured.as_ref()?;
        headers.get(CONFIGURATION_HEADER)?.to_str().ok()?.parse().ok().filter(|version| configured.is_behind(*version))
    }

    pub(crate) async fn reconfigure(&self, version: Option<u64>) -> Result<()> {
        let Some(configured) = &self.configured else { return Ok(()) };
        let evict = || {
            self.evict_idle(Instant::now());
            self.discard_snapshot();
        };
        configured.refresh(self.reader(), version, evict).await
    }

    pub(crate) async fn start(self: &Arc<Self>, lineage: &Lineage) -> Result<Box<Live>, GuestError> {
        let (began, (program, package)) = (Instant::now(), self.program().await?);
        let files = OptionFuture::from(self.configured.as_ref().map(|configured| configured.files(self.reader())))
            .await
            .transpose()?;
        let slot = self.host.reserve().await?;
        let (spec, loaded) = (&self.revision.spec.function_spec, program.get()?);
        let tmp = self.host.programs.fetcher.scratch.unmade_directory();
        let mut mounts =
            vec![Mount::new(&self.package, PACKAGE_PATH, Access::Read), Mount::new(tmp.path(), "/tmp", Access::Create)];
        mounts.extend(loaded.files.iter().map(|files| Mount::new(files, "/env", Access::Read)));
        mounts.extend(files.iter().flat_map(|files| files.mounts()));
        let namespace = self.revision.namespace().clone();
        for volume in &spec.volumes {
            let host = self.host.platform()?.volume(&namespace, volume)?;
            let access = if volume.read_only { Access::Read } else { Access::Write };
            mounts.push(Mount::new(host, volume.mount_path.clone(), access));
        }
        let outgoing = Arc::new(Outgoing { host: self.host.clone(), namespace, lineage: lineage.clone().into() });
        let log = InstanceLog::new(self.log.clone(), lineage.request_id.clone());
        let written = log.clone();
        let entry_point = spec.entry_point();
        let own = self.revision.variables().into_iter().map(|variable| (variable.name, variable.value));
        let timeout = Some((TIMEOUT_VARIABLE.into(), self.revision.spec.limits.timeout_seconds.to_string()));
        let setup = Setup {
            arguments: vec![self.revision.spec.function.to_string()],
            variables: own.chain(timeout.filter(|_| self.revision.spec.runtime.is_none())).collect(),
            mounts,
            working_directory: PACKAGE_PATH,
            memory: MemoryLimit { bytes: self.revision.spec.limits.memory_bytes, setting: "--maxmemory" },
            budget: self.memory.clone(),
            disk: DiskQuota::new(vec![tmp.path().into()], self.host.confinement.tmp_bytes, "--max-tmp-mib"),
            namespace: Some(self.revision.namespace().clone()),
            cpu: self.cpu.clone(),
            network: Network::Hosts(self.allowed_hosts()?),
            neighbours: Some(outgoing.clone()),
            output: Arc::new(move |stream: LogStream, bytes: &[u8]| written.write(stream, bytes)),
        };
        self.host.metrics.starts.inc();
        *self.last_start.lock() = began;
        let (instance, is_resumed) = match &self.snapshots {
            Some(snapshots) => {
                snapshots.start(&loaded.program, setup, entry_point, files.as_deref(), lineage.is_load_check()).await?
            }
            None => (loaded.program.start(setup, entry_point).await?, false),
        };
        self.host.metrics.resumes.inc_by(is_resumed.into());
        self.host.metrics.start_durations.observe(began.elapsed());
        Ok(Box::new(Live { instance, log, outgoing, files, _tmp: tmp, _package: package, program, _slot: slot }))
    }

    fn allowed_hosts(&self) -> Result<Arc<[AllowedHost]>> {
        let is_confined =
            self.host.confinement.private_hosts.as_ref().is_some_and(|free| !free.contains(self.revision.namespace()));
        let hosts = self.revision.spec.function_spec.parsed_allowed_hosts()?.into_iter();
        Ok(hosts.map(|host| if is_confined { host.public_only() } else { host }).collect())
    }

    async fn program(self: &Arc<Self>) -> Result<(Arc<Held<ServerProgram>>, Lease)> {
        let mut held = self.program.lock().await;
        if let Some(program) = &*held {
            return Ok(program.clone());
        }
        self.host.loaded.add(self);
        let (namespace, spec, programs) = (self.revision.namespace(), &self.revision.spec, &self.host.programs);
        let lease = programs.cache.provide(&self.package, |into| self.fetch(into)).await?;
        let program = match &spec.runtime {
            Some(runtime) => programs.runtime(namespace, runtime).await?,
            None => {
                let module = choose_module(&self.package, spec.function_spec.entry_point())?;
                let (program, to_optimize) = programs.module(namespace, &self.package, &module).await?;
                let start = |source| {
                    AbortOnDropHandle::new(tokio::spawn(Self::optimize(Arc::downgrade(self), programs.clone(), source)))
                };
                *self.optimizing.lock() = to_optimize.map(start);
                program
            }
        };
        Ok(held.insert((Arc::new(program), lease)).clone())
    }

    /// Requests in flight end on the quick code, and no instance of it is used again.
    async fn optimize(function: Weak<Self>, programs: Arc<Programs>, source: Source) {
        let optimized = programs.optimized(&source).await;
        let Some(function) = function.upgrade() else { return };
        let note = match optimized {
            Ok(program) => {
                if let Some((held, _)) = &mut *function.program.lock().await {
                    std::mem::replace(held, Arc::new(program)).supersede();
                }
                function.evict_idle(Instant::now());
                "optimised code has replaced the quick compile; instances start afresh".into()
            }
            Err(error) => format!("it stays on its quick compile: {error}"),
        };
        function.log.note(&note);
    }

    async fn fetch(&self, into: PathBuf) -> Result<()> {
        self.host.programs.fetcher.fetch_deployment(&self.revision).await?.unpack(open_dir(&into)?).await
    }

    pub(crate) fn take_idle(&self) -> Option<Box<Live>> {
        self.idle.lock().pop().map(|(_, live)| live)
    }

    pub(crate) fn put_idle(&self, live: Box<Live>) {
        live.log.flush();
        let mut idle = self.idle.lock();
        if !live.program.is_superseded() && !live.files.as_ref().is_some_and(|files| files.is_superseded()) {
            idle.push((Instant::now(), live));
        }
    }

    pub(crate) fn idle_since(&self) -> Option<Instant> {
        self.idle.lock().first().map(|(since, _)| *since)
    }

    /// Drops the instances that have been idle since then or longer.
    pub(crate) fn evict_idle(&self, since: Instant) {
        let mut idle = self.idle.lock();
        let count = idle.partition_point(|(idle_since, _)| *idle_since <= since);
        let evicted: Vec<_> = idle.drain(..count).collect();
        drop(idle);
        drop(evicted);
    }

    pub(crate) fn sweep(&self, is_strained: bool) {
        let patience = if self.is_retired() || is_strained {
            Default::default()
        } else {
            self.revision.spec.limits.idle_timeout()
        };
        let Some(since) = Instant::now().checked_sub(patience) else { return };
        self.evict_idle(since);
        // With no instance left, the compiled code goes too; but loading it again would restart its optimising.
        let is_optimizing =
            self.optimizing.lock().as_ref().is_some_and(|task| !task.is_finished()) && !self.is_retired();
        let is_between_requests = self.revision.spec.function_spec.once_only && *self.last_start.lock() > since;
        let is_writing = self.snapshots.as_ref().is_some_and(Snapshots::is_being_written);
        if let (false, Ok(mut program)) = (is_optimizing || is_between_requests || is_writing, self.program.try_lock())
        {
            program.take_if(|(program, _)| Arc::strong_count(program) == 1);
            self.snapshots.iter().filter(|_| program.is_none()).for_each(Snapshots::close);
        }
    }

    pub(crate) fn discard_snapshot(&self) {
        self.snapshots.iter().for_each(Snapshots::discard);
    }

    pub(crate) fn is_unloaded(&self) -> bool {
        self.program.try_lock().is_ok_and(|program| program.is_none())
    }

    pub(crate) fn set_retired(&self, retired: bool) {
        self.retired.store(retired, Relaxed);
    }

    pub(crate) fn is_retired(&self) -> bool {
        self.retired.load(Relaxed)
    }
}
