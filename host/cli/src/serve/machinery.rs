//! What runs guests, put together the same way in one process and in pods.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use prometheus_client::registry::Registry;
use scission_model::{Builtin, Name, Origin, ResolvedEnvironment, Result};
use scission_sandbox::{ChildCompiler, CodeCache, FairQueue, Governor, Sandbox, SigningKey, system};
use scission_storage::Archives;
use scission_worker::{BuildRunner, Cache, Fetcher, FunctionHost, Programs, Scratch};

use super::Settings;

pub struct Machinery {
    pub programs: Arc<Programs>,
    pub builder: Arc<BuildRunner>,
    pub host: Arc<FunctionHost>,
}

/// With `portable`, the code runs on any CPU of this architecture.
pub fn compiling_here(directory: PathBuf, key: SigningKey, portable: bool, settings: &Settings) -> Result<CodeCache> {
    let verifying = key.verifying_key();
    CodeCache::new(
        directory,
        Arc::new(ChildCompiler::new(
            system::own_executable()?,
            &["internal", "compile"],
            // The allocator would begin by reserving 1 GiB, which counts against the child's limit.
            &[("MIMALLOC_ARENA_RESERVE", "32MiB")],
            key,
            settings.compile_limits(),
        )),
        verifying,
        portable,
    )
}

impl Machinery {
    /// `builds_each` is the most builds at once for one namespace.
    pub fn new(
        settings: &Settings,
        cache: &Path,
        scratch: Scratch,
        storage: Option<Arc<dyn Archives>>,
        code: CodeCache,
        builds_each: u16,
        metrics: &mut Registry,
    ) -> Result<Self> {
        system::raise_open_file_limit();
        let capacity = settings.capacity();
        // A builder may be running one of its tools.
        let sandbox = Sandbox::new(
            capacity.instances + 2 * u32::from(settings.max_builds),
            Governor::new(settings.max_resident_bytes()),
        )?;
        let kept = Cache::new(scratch.clone(), settings.max_cache_bytes());
        let fetcher = Fetcher { storage, scratch, limits: settings.archive_limits() };
        let programs =
            Programs::new(sandbox, code.into(), fetcher, kept, cache.join("programs"), crate::bundles::find()?)?;
        let builder = BuildRunner::new(
            programs.clone(),
            cache.join("builds"),
            settings.build_limits(),
            settings.build_memory_bytes(),
            FairQueue::new(settings.max_builds.into(), builds_each.into()),
        )?;
        let private = Scratch::reset(cache.join("private/configuration"))?;
        let host =
            FunctionHost::start(programs.clone(), cache.into(), private, capacity, settings.confinement(), metrics);
        Ok(Self { programs, builder: builder.into(), host })
    }

    /// Each that this server has, with whether it is in the binary, and so small.
    pub fn builtin_environments(&self) -> Result<Vec<(ResolvedEnvironment, bool)>> {
        let catalog = self.programs.catalog();
        let present = catalog.0.iter().filter(|builtin| !matches!(builtin.origin, Origin::Missing(_)));
        let resolve = |builtin: &Builtin| catalog.resolve(&builtin.environment(&Name::default_namespace()));
        present.map(|builtin| Ok((resolve(builtin)?, builtin.origin == Origin::Embedded))).collect()
    }
}

/// Compiles the built-in environments for any CPU of this architecture, under a key that is then thrown away.
pub async fn precompile(directory: &Path) -> Result<()> {
    let work = tempfile::tempdir()?;
    let code = compiling_here(
        directory.into(),
        SigningKey::from_secret(&scission_api::random_token()?)?,
        true,
        &Settings::default(),
    )?;
    code.write_key()?;
    let scratch = Scratch::reset(work.path().join("scratch"))?;
    let machinery =
        Machinery::new(&Settings::default(), work.path(), scratch, None, code, 1, &mut Registry::default())?;
    for (environment, _) in machinery.builtin_environments()? {
        machinery.programs.prepare_environment(&Name::default_namespace(), &environment).await?;
    }
    Ok(())
}
