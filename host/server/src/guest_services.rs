//! The services that run guests' code. They are put together the same way in one process and in pods.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use prometheus_client::registry::Registry;
use scission_model::{Builtin, Name, Origin, ResolvedEnvironment, Result};
use scission_sandbox::{ChildCompiler, CodeCache, FairQueue, Governor, Sandbox, SigningKey, system};
use scission_storage::Archives;
use scission_worker::{BuildRunner, Cache, Fetcher, FunctionHost, Programs, Scratch};

use crate::{bundles, settings::Settings};

pub struct GuestServices {
    pub programs: Arc<Programs>,
    pub builder: Arc<BuildRunner>,
    pub host: Arc<FunctionHost>,
}

/// Where the services keep their files.
pub struct Directories<'a> {
    pub cache: &'a Path,
    /// Holds functions' secrets, and the snapshots that may contain them.
    pub private: &'a Path,
    pub scratch: Scratch,
}

/// Returns a code cache that compiles in a child of this process. With `portable`, the compiled code runs on any CPU
/// of this architecture.
pub fn local_code_cache(directory: PathBuf, key: SigningKey, portable: bool, settings: &Settings) -> Result<CodeCache> {
    let verifying = key.verifying_key();
    CodeCache::new(
        directory,
        Arc::new(ChildCompiler::new(
            system::own_executable()?,
            // The CLI defines this command.
            &["internal", "compile"],
            // By default the allocator reserves 1 GiB at its start, which counts against the child's memory limit.
            &[("MIMALLOC_ARENA_RESERVE", "32MiB")],
            key,
            settings.compile_limits(),
        )),
        verifying,
        portable,
    )
}

impl GuestServices {
    /// `builds_per_namespace` limits how many builds one namespace may run at once.
    pub fn new(
        settings: &Settings,
        Directories { cache, private, scratch }: Directories<'_>,
        storage: Option<Arc<dyn Archives>>,
        code: CodeCache,
        builds_per_namespace: u16,
        metrics: &mut Registry,
    ) -> Result<Self> {
        system::raise_open_file_limit();
        let capacity = settings.capacity();
        // Each build may need two instances: the builder, and a tool that the builder runs.
        let sandbox = Sandbox::new(
            capacity.instances + 2 * u32::from(settings.max_builds),
            Governor::new(settings.max_resident_bytes()),
        )?;
        let disk_cache = Cache::new(scratch.clone(), settings.max_cache_bytes());
        let fetcher = Fetcher { storage, scratch, limits: settings.archive_limits() };
        let programs =
            Programs::new(sandbox, code.into(), fetcher, disk_cache, cache.join("programs"), bundles::find()?)?;
        let builder = BuildRunner::new(
            programs.clone(),
            cache.join("builds"),
            settings.build_limits(),
            settings.build_memory_bytes(),
            FairQueue::new(settings.max_builds.into(), builds_per_namespace.into()),
        )?;
        let private = Scratch::reset(private.join("configuration"))?;
        let host =
            FunctionHost::start(programs.clone(), cache.into(), private, capacity, settings.confinement(), metrics);
        Ok(Self { programs, builder: builder.into(), host })
    }

    /// Returns each built-in environment that this server has, and whether it is embedded in the binary. Only small
    /// environments are embedded.
    pub fn builtin_environments(&self) -> Result<Vec<(ResolvedEnvironment, bool)>> {
        let catalog = self.programs.catalog();
        let present = catalog.0.iter().filter(|builtin| !matches!(builtin.origin, Origin::Missing(_)));
        let resolve = |builtin: &Builtin| catalog.resolve(&builtin.environment(&Name::default_namespace()));
        present.map(|builtin| Ok((resolve(builtin)?, builtin.origin == Origin::Embedded))).collect()
    }
}

/// Compiles the built-in environments for any CPU of this architecture. Without a secret to derive it from, the
/// signing key is random and is then thrown away.
pub async fn precompile(directory: &Path, secret: Option<String>) -> Result<()> {
    let work = tempfile::tempdir()?;
    let code = local_code_cache(
        directory.into(),
        SigningKey::from_secret(&secret.map_or_else(scission_api::random_token, Ok)?)?,
        true,
        &Settings::default(),
    )?;
    code.write_key()?;
    let scratch = Scratch::reset(work.path().join("scratch"))?;
    let directories = Directories { cache: work.path(), private: &work.path().join("private"), scratch };
    let guests = GuestServices::new(&Settings::default(), directories, None, code, 1, &mut Registry::default())?;
    for (environment, _) in guests.builtin_environments()? {
        guests.programs.prepare_environment(&Name::default_namespace(), &environment).await?;
    }
    Ok(())
}
