//! The build runner: one request fetches, unzips, builds, zips and uploads. Dropping the
//! request stops the builder.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use async_trait::async_trait;
use parking_lot::Mutex;
use scission_api::Builders;
use scission_archive::open_dir;
use scission_model::{
    Archive, BuildLimits, Diagnostic, Error, Registry, Result, Severity,
    wire::{BuildOutcome, BuildRequest},
};
use scission_sandbox::{BuilderProgram, GuestError, MemoryBudget, MemoryLimit, Mount, Network, Setup, system};
use tokio::sync::{Semaphore, oneshot, watch};

use crate::{
    Programs, blocking,
    build_log::{BuildLog, SharedLog, logged},
    quote::quote_sources,
};

const SRC_PKG: &str = "/packages/source";
const DEPLOY_PKG: &str = "/packages/deploy";
pub(crate) const NO_OUTPUT: &str = "the builder succeeded, but wrote no file into $DEPLOY_PKG";
/// A builder's cache is emptied when a build leaves it larger than this.
const MAX_CACHE_BYTES: u64 = 1 << 30;

pub struct BuildRunner {
    programs: Arc<Programs>,
    /// Holds each namespace's and environment's `/cache`.
    caches: PathBuf,
    /// How many builds are using each cache.
    cache_users: Mutex<HashMap<PathBuf, usize>>,
    limits: BuildLimits,
    turns: Semaphore,
}

struct CacheUse<'a>(&'a BuildRunner, PathBuf);

impl Drop for CacheUse<'_> {
    fn drop(&mut self) {
        let mut users = self.0.cache_users.lock();
        users.entry(self.1.clone()).and_modify(|count| *count -= 1);
        users.retain(|_, count| *count > 0);
    }
}

impl BuildRunner {
    pub fn new(programs: Arc<Programs>, caches: PathBuf, limits: BuildLimits, at_once: usize) -> Self {
        Self { programs, caches, cache_users: Mutex::default(), limits, turns: Semaphore::new(at_once) }
    }
}

#[async_trait]
impl Builders for BuildRunner {
    async fn build(&self, request: &BuildRequest, progress: watch::Sender<String>) -> Result<BuildOutcome> {
        let _turn = self.turns.acquire().await.map_err(Error::internal)?;
        let (log, mut diagnostics) = (BuildLog::shared(self.limits.log_bytes), Vec::new());
        let build = self.run(request, log.clone(), &mut diagnostics);
        let outcome = logged(&self.programs.fetcher, &request.namespace, &log, progress, build).await?;
        Ok(BuildOutcome { diagnostics, ..outcome })
    }
}

impl BuildRunner {
    async fn run(&self, request: &BuildRequest, log: SharedLog, diagnostics: &mut Vec<Diagnostic>) -> Result<Archive> {
        let (namespace, fetcher) = (&request.namespace, &self.programs.fetcher);
        let builder = self.programs.builder(namespace, &request.builder.program).await?;
        let builder = builder.get()?;
        let work = Arc::new(fetcher.scratch.directory()?);
        let [source, deploy, tmp] = ["source", "deploy", "tmp"].map(|name| work.path().join(name));
        let cache = self.use_cache(request);
        [&source, &deploy, &tmp, &cache.1].into_iter().try_for_each(fs::create_dir_all)?;
        fetcher.fetch(namespace, &request.source).await?.unpack(open_dir(&source)?).await?;

        let mut mounts = vec![
            Mount::writable(&source, SRC_PKG),
            Mount::writable(&deploy, DEPLOY_PKG),
            Mount::writable(tmp, "/tmp"),
            Mount::writable(&cache.1, "/cache"),
        ];
        mounts.extend(builder.files.iter().map(|files| Mount::read_only(files, "/env")));
        let wanted = request.registries.iter().filter(|registry| builder.registry_kinds.contains(&registry.kind));
        let registries: Arc<[Registry]> = wanted.cloned().collect();
        let own = request.builder.variables.iter().map(|variable| (variable.name.clone(), variable.value.clone()));
        let contract =
            [("SRC_PKG", SRC_PKG), ("DEPLOY_PKG", DEPLOY_PKG), ("SCISSION_REGISTRIES", &describe(&registries))];
        let setup = Setup {
            arguments: request.builder.command.clone(),
            variables: contract.into_iter().map(|(name, value)| (name.into(), value.into())).chain(own).collect(),
            mounts,
            working_directory: SRC_PKG,
            memory: MemoryLimit { bytes: self.limits.memory_bytes, setting: "the operator's --build-memory-mib" },
            budget: MemoryBudget::new(u64::MAX),
            cpu: None,
            network: Network::Registries(registries),
            neighbours: None,
            output: Arc::new(move |_, bytes| log.lock().write(bytes)),
        };
        let deadline = Duration::from_secs(self.limits.timeout_seconds.into());
        let (ended, reported) = run_in_background(builder.program.clone(), setup, deadline, work.clone()).await?;
        *diagnostics = reported;
        quote_sources(diagnostics, &[(&source, SRC_PKG), (&deploy, DEPLOY_PKG)]);
        self.trim_cache(cache).await?;

        let published = match ended {
            Ok(()) => {
                fetcher.publish(namespace, open_dir(&deploy)?).await.map_err(|error| error.about("the build's output"))
            }
            Err(error) => Err(explain(error, diagnostics)),
        };
        tokio::task::spawn_blocking(move || drop(work));
        published?.ok_or_else(|| Error::invalid(NO_OUTPUT))
    }

    fn use_cache(&self, request: &BuildRequest) -> CacheUse<'_> {
        let path = self.caches.join(&*request.namespace).join(&*request.environment);
        *self.cache_users.lock().entry(path.clone()).or_default() += 1;
        CacheUse(self, path)
    }

    async fn trim_cache(&self, cache: CacheUse<'_>) -> Result<()> {
        let path = cache.1.clone();
        if blocking(move || Ok(size_of_tree(&path))).await? > MAX_CACHE_BYTES {
            let users = self.cache_users.lock();
            let taken = (users.get(&cache.1) == Some(&1)).then(|| self.programs.fetcher.scratch.take(&cache.1));
            tokio::task::spawn_blocking(move || drop(taken));
        }
        Ok(())
    }
}

/// A line for each: its kind, its URL, and its scope if it has one.
fn describe(registries: &[Registry]) -> String {
    let line = |registry: &Registry| match &registry.scope {
        Some(scope) => format!("{} {} {scope}\n", registry.kind, registry.url),
        None => format!("{} {}\n", registry.kind, registry.url),
    };
    registries.iter().map(line).collect()
}

/// On a thread of its own, where a builder's file calls can block and its CPU use comes last.
async fn run_in_background(
    program: BuilderProgram,
    setup: Setup,
    deadline: Duration,
    work: Arc<tempfile::TempDir>,
) -> Result<(Result<(), GuestError>, Vec<Diagnostic>)> {
    let (mut sender, receiver) = oneshot::channel();
    let runtime = tokio::runtime::Handle::current();
    std::thread::Builder::new().name("build".into()).spawn(move || {
        system::lower_priority();
        let ended = runtime.block_on(async {
            tokio::select! {
                ended = program.run(&setup, deadline) => Some(ended),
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
        (error @ GuestError::NoRoom, _) => Error::unavailable(error),
        (GuestError::Exit(_), Some(first)) => Error::invalid(first.headline()),
        (error, _) => Error::invalid(format_args!("the builder failed: {error}")),
    }
}

fn size_of_tree(root: &Path) -> u64 {
    let (mut total, mut pending) = (0, vec![root.to_owned()]);
    while let Some(directory) = pending.pop() {
        for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
            match entry.metadata() {
                Ok(metadata) if metadata.is_dir() => pending.push(entry.path()),
                Ok(metadata) => total += metadata.len(),
                Err(_) => {}
            }
        }
    }
    total
}
