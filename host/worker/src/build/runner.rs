//! The build runner: one request fetches, unzips, builds, zips and uploads. Dropping the
//! request stops the builder.

use std::{fs, path::PathBuf, sync::Arc, time::Duration};

use async_trait::async_trait;
use scission_api::Builders;
use scission_archive::open_dir;
use scission_model::{
    Archive, BuildLimits, Diagnostic, Error, Registry, Result, Severity,
    wire::{BuildOutcome, BuildRequest, Compiling},
};
use scission_sandbox::{
    Access, BuilderProgram, DiskQuota, FairQueue, FilesGrant, Grants, GuestError, Limits, MemoryBudget, MemoryLimit,
    Mount, NetGrant, Network, Setup, Shortage, StdioGrant, size_of_tree, system,
};
use tokio::sync::{oneshot, watch};

use super::log::{BuildLog, SharedLog, logged};
use crate::{
    blocking::blocking,
    cache::{Lease, Priority, Seal, Workspace},
    program::Programs,
    quote::quote_sources,
};

const SRC_PKG: &str = "/packages/source";
const DEPLOY_PKG: &str = "/packages/deploy";
pub(crate) const NO_OUTPUT: &str = "the builder succeeded, but wrote no file into $DEPLOY_PKG";

pub struct BuildRunner {
    programs: Arc<Programs>,
    /// Holds each namespace's and environment's `/cache`.
    caches: PathBuf,
    limits: BuildLimits,
    /// The memory that all builds share.
    memory: Arc<MemoryBudget>,
    queue: FairQueue,
}

impl BuildRunner {
    pub fn new(
        programs: Arc<Programs>,
        caches: PathBuf,
        limits: BuildLimits,
        memory_bytes: u64,
        queue: FairQueue,
    ) -> Result<Self> {
        programs.cache.adopt(&caches, Priority::Normal, |_, _| true)?;
        let memory = MemoryBudget::new(memory_bytes, Shortage::Builds, Box::new(|| false), None);
        Ok(Self { programs, caches, limits, memory, queue })
    }
}

#[async_trait]
impl Builders for BuildRunner {
    async fn build(&self, request: &BuildRequest, progress: watch::Sender<String>) -> Result<BuildOutcome> {
        let _permit = self.queue.acquire(&request.namespace).await;
        let outcome = self.attempt(request, progress.clone()).await?;
        // A crash or a bad disk may have damaged the cache, which has no digest to check. So retry without it.
        if outcome.result.is_err() && self.programs.cache.discard_if_inherited(&self.cache_of(request)) {
            return self.attempt(request, progress).await;
        }
        Ok(outcome)
    }
}

impl BuildRunner {
    fn cache_of(&self, request: &BuildRequest) -> PathBuf {
        self.caches.join(&*request.namespace).join(&*request.environment)
    }

    async fn attempt(&self, request: &BuildRequest, progress: watch::Sender<String>) -> Result<BuildOutcome> {
        let (log, mut diagnostics) = (BuildLog::shared(self.limits.log_bytes), Vec::new());
        let build = self.run(request, log.clone(), &mut diagnostics);
        let outcome = logged(&self.programs.fetcher, &request.namespace, &log, progress, build).await?;
        Ok(BuildOutcome { diagnostics, ..outcome })
    }

    async fn run(&self, request: &BuildRequest, log: SharedLog, diagnostics: &mut Vec<Diagnostic>) -> Result<Archive> {
        let (namespace, fetcher) = (&request.namespace, &self.programs.fetcher);
        let compiling = log.clone();
        let progress = move |share| compiling.lock().compiling = Some(Compiling { percent: (share * 100.0) as u8 });
        let builder = self.programs.builder(namespace, &request.builder.program, Arc::new(progress)).await?;
        log.lock().compiling = None;
        let builder = builder.get()?;
        let work = Arc::new(fetcher.scratch.directory()?);
        let [source, deploy, tmp] = ["source", "deploy", "tmp"].map(|name| work.path().join(name));
        let cache = self.cache_of(request);
        let lease = self.programs.cache.lease(&cache);
        [&source, &deploy, &tmp, &cache].into_iter().try_for_each(fs::create_dir_all)?;
        fetcher.fetch(namespace, &request.source).await?.unpack(open_dir(&source)?).await?;

        let mut mounts = vec![
            Mount::new(&source, SRC_PKG, Access::Write),
            Mount::new(&deploy, DEPLOY_PKG, Access::Write),
            Mount::new(tmp, "/tmp", Access::Write),
            Mount::new(&cache, "/cache", Access::Write),
        ];
        mounts.extend(builder.files.iter().map(|files| Mount::new(files, "/env", Access::Read)));
        let wanted = request.registries.iter().filter(|registry| builder.registry_kinds.contains(&registry.kind));
        let registries: Arc<[Registry]> = wanted.cloned().collect();
        let own = request.builder.variables.iter().map(|variable| (variable.name.clone(), variable.value.clone()));
        let contract =
            [("SRC_PKG", SRC_PKG), ("DEPLOY_PKG", DEPLOY_PKG), ("SCISSION_REGISTRIES", &describe(&registries))];
        let stdio = StdioGrant {
            arguments: request.builder.command.clone(),
            variables: contract.into_iter().map(|(name, value)| (name.into(), value.into())).chain(own).collect(),
            working_directory: SRC_PKG,
        };
        let quota = DiskQuota::new(vec![work.path().into(), cache.clone()], self.limits.disk_bytes, "--build-disk-mib");
        let memory = MemoryLimit { bytes: self.limits.memory_bytes, setting: "the operator's --build-memory-mib" };
        let setup = Setup {
            limits: Limits { memory, budget: self.memory.clone(), cpu: None, namespace: None },
            grants: Grants {
                stdio,
                files: FilesGrant { mounts, volumes: None, quota },
                net: NetGrant { network: Network::Registries(registries), neighbours: None },
                ..Grants::default()
            },
            output: Arc::new(move |_, bytes| log.lock().write(bytes)),
        };
        let deadline = Duration::from_secs(self.limits.timeout_seconds.into());
        let (ended, reported) = run_in_background(builder.program.clone(), setup, deadline, work.clone()).await?;
        *diagnostics = reported;
        quote_sources(diagnostics, &[(&source, SRC_PKG), (&deploy, DEPLOY_PKG)]);
        self.trim_cache(cache, lease).await?;

        let published = match ended {
            Ok(()) => {
                fetcher.publish(namespace, open_dir(&deploy)?).await.map_err(|error| error.about("the build's output"))
            }
            Err(error) => Err(explain(error, diagnostics)),
        };

        published?.ok_or_else(|| Error::invalid(NO_OUTPUT))
    }

    /// A cache that would leave the next build less than half of its disk is emptied.
    async fn trim_cache(&self, path: PathBuf, lease: Lease) -> Result<()> {
        let (cache, most) = (self.programs.cache.clone(), self.limits.disk_bytes / 2);
        blocking(move || {
            let bytes = size_of_tree(&path, most);
            cache.record(&lease, Priority::Normal, &Seal { bytes: bytes.min(most), digest: None })?;
            drop(lease);
            if bytes > most {
                cache.discard(&path);
            }
            Ok(())
        })
        .await
    }
}

/// One line for each registry: its kind, its URL, and its scope if it has one.
fn describe(registries: &[Registry]) -> String {
    let line = |registry: &Registry| match &registry.scope {
        Some(scope) => format!("{} {} {scope}\n", registry.kind, registry.url),
        None => format!("{} {}\n", registry.kind, registry.url),
    };
    registries.iter().map(line).collect()
}

/// Runs the builder on a thread of its own, where its file calls may block, at a lower priority than requests.
async fn run_in_background(
    program: BuilderProgram,
    setup: Setup,
    deadline: Duration,
    work: Arc<Workspace>,
) -> Result<(Result<(), GuestError>, Vec<Diagnostic>)> {
    let (mut sender, receiver) = oneshot::channel();
    let runtime = tokio::runtime::Handle::current();
    std::thread::Builder::new().name("build".into()).spawn(move || {
        system::lower_priority();
        let ended = runtime.block_on(async {
            tokio::select! {
                ended = program.run(setup, deadline) => Some(ended),
                () = sender.closed() => None,
            }
        });
        drop(work);
        ended.map(|ended| sender.send(ended));
    })?;
    receiver.await.map_err(|_| Error::internal("the build's thread ended without a result"))
}

fn explain(error: GuestError, diagnostics: &[Diagnostic]) -> Error {
    match (error, diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error)) {
        (GuestError::Platform(error), _) => error,
        (error @ GuestError::NoRoom(_), _) => Error::wrap_unavailable(error),
        (GuestError::Exit(_), Some(first)) => Error::invalid(first.headline()),
        (error, _) => Error::invalid(format_args!("the builder failed: {error}")),
    }
}
