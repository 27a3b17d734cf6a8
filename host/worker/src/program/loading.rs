//! Turning an environment's or a package's module into a program that is ready to run.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use futures::future::OptionFuture;
use scission_archive::{Format, open_dir};
use scission_model::{Catalog, Error, MANIFEST_FILE, Manifest, Name, Origin, Program, ResolvedEnvironment, Result};
use scission_sandbox::{
    BuilderProgram, Code, CodeCache, CompileOptions, Progress, Sandbox, ServerProgram, Source, Tier,
};
use tokio::sync::OnceCell;

use super::{
    bundles::Bundles,
    libraries::Libraries,
    source::source_of,
    table::{Loaded, ProgramHandle, ProgramTable, Slot},
};
use crate::{
    blocking::blocking,
    cache::{Cache, Priority},
    fetcher::Fetcher,
};

/// The directory of the built-in programs. No namespace can have this name.
const BUILTIN_SCOPE: &str = "_builtin";
/// The name that a lone `.wasm` file gets.
const LONE_MODULE: &str = "module.wasm";
/// Cranelift takes about a second for each MiB.
const LARGE_MODULE_BYTES: u64 = 2 << 20;
const MAX_MANIFEST_BYTES: u64 = 1 << 20;

/// Makes a program from its code, and from its tools' paths and code.
type Prepare<P> = fn(&Arc<Sandbox>, &Code, Vec<(String, Code)>) -> Result<P>;

pub struct Programs {
    pub(crate) cache: Arc<Cache>,
    pub(crate) sandbox: Arc<Sandbox>,
    quick_sandbox: OnceCell<Arc<Sandbox>>,
    code: Arc<CodeCache>,
    pub(crate) fetcher: Fetcher,
    directory: PathBuf,
    bundles: Arc<Bundles>,
    runtimes: ProgramTable<ServerProgram>,
    builders: ProgramTable<BuilderProgram>,
    quick_builders: ProgramTable<BuilderProgram>,
}

impl Programs {
    /// Clears `directory` of all but the built-in bundles, which are unpacked when first used.
    pub fn new(
        sandbox: Arc<Sandbox>,
        code: Arc<CodeCache>,
        fetcher: Fetcher,
        cache: Arc<Cache>,
        directory: PathBuf,
        bundles: Bundles,
    ) -> Result<Arc<Self>> {
        let current: HashSet<_> = bundles.catalog().0.iter().map(|builtin| builtin.digest.to_string()).collect();
        cache.adopt(&directory, Priority::Normal, |scope, name| scope == BUILTIN_SCOPE && current.contains(name))?;
        let (runtimes, builders) = (ProgramTable::new(Tier::Optimized), ProgramTable::new(Tier::Optimized));
        Ok(Arc::new(Self {
            cache,
            sandbox,
            quick_sandbox: OnceCell::new(),
            code,
            fetcher,
            directory,
            bundles: bundles.into(),
            runtimes,
            builders,
            quick_builders: ProgramTable::new(Tier::Quick),
        }))
    }

    pub fn catalog(&self) -> &Catalog {
        self.bundles.catalog()
    }

    /// Compiles and links a runtime, and fails unless it is usable.
    pub async fn prepare_runtime(&self, namespace: &Name, runtime: Option<&Program>) -> Result<()> {
        OptionFuture::from(runtime.map(|runtime| self.runtime(namespace, runtime))).await.transpose().map(drop)
    }

    /// As `prepare_runtime`, for the builder too.
    pub async fn prepare_environment(&self, namespace: &Name, environment: &ResolvedEnvironment) -> Result<()> {
        let builder = OptionFuture::from(
            environment
                .builder
                .as_ref()
                .map(|builder| self.builder_on(&self.builders, namespace, &builder.program, None)),
        );
        let (runtime, builder) = tokio::join!(self.prepare_runtime(namespace, environment.runtime.as_ref()), builder);
        runtime.and(builder.transpose().map(drop))
    }

    pub(crate) async fn runtime(&self, namespace: &Name, program: &Program) -> Result<ProgramHandle<ServerProgram>> {
        let prepare = |sandbox: &_, code: &_, _| ServerProgram::new(sandbox, code);
        let loading =
            self.load(&self.runtimes, namespace, program, |manifest| (manifest.runtime, Vec::new()), prepare, None);
        loading.await.map_err(|error| error.about("the environment's runtime"))
    }

    /// Returns the runtime with the libraries linked into it. A namespace's functions that have the same ones share it.
    pub(crate) async fn linked_runtime(
        &self,
        namespace: &Name,
        program: &Program,
        libraries: Libraries,
    ) -> Result<ProgramHandle<ServerProgram>> {
        let (_, directory) = self.place_of(namespace, program)?;
        let slot = self.runtimes.slot(&directory.join(&**namespace).join(libraries.digest()?.to_string()), false);
        let link = async || {
            let (runtime, workspace) = (self.runtime(namespace, program).await?, self.fetcher.scratch.directory()?);
            let loader = runtime.get()?;
            let (namespace, module, input) = (namespace.clone(), loader.module.clone(), workspace.path().join("link"));
            let linkage = blocking(move || libraries.with_loader(namespace, &module, input)).await?;
            Ok::<_, Error>(loader.with_program(loader.program.with_libraries(&self.code, linkage).await?))
        };
        slot.get_or_try_init(link).await?;
        Ok(ProgramHandle::new(slot))
    }

    /// Until an embedded builder has been optimised on this machine, builds run on a quick compile of it.
    pub(crate) async fn builder(
        &self,
        namespace: &Name,
        program: &Program,
        progress: Progress,
    ) -> Result<ProgramHandle<BuilderProgram>> {
        match self.awaits_compiling(namespace, program).await? {
            true => self.builder_on(&self.quick_builders, namespace, program, None).await,
            false => self.builder_on(&self.builders, namespace, program, Some(progress)).await,
        }
    }

    async fn awaits_compiling(&self, namespace: &Name, program: &Program) -> Result<bool> {
        let builtin = if let Program::Builtin { name, .. } = program { self.catalog().named(name) } else { None };
        let embedded = builtin.filter(|builtin| builtin.origin == Origin::Embedded);
        let Some(name) = embedded.and_then(|builtin| builtin.manifest.builder.as_ref()) else { return Ok(false) };
        let (_, directory) = self.place_of(namespace, program)?;
        if self.builders.slot(&directory, true).initialized() {
            return Ok(false);
        }
        let _lease =
            self.cache.provide(&directory, Priority::Normal, |into| self.unpack(namespace, program, into)).await?;
        Ok(!self.code.has(&source_of(None, &directory, name).await?))
    }

    async fn builder_on(
        &self,
        table: &ProgramTable<BuilderProgram>,
        namespace: &Name,
        program: &Program,
        progress: Option<Progress>,
    ) -> Result<ProgramHandle<BuilderProgram>> {
        let prepare = |sandbox: &_, code: &_, tools: Vec<(String, Code)>| {
            let tool = |(path, code): (String, Code)| match BuilderProgram::new(sandbox, &code) {
                Ok(tool) => Ok((path, tool)),
                Err(error) => Err(error.about(path)),
            };
            Ok(BuilderProgram::new(sandbox, code)?.with_tools(tools.into_iter().map(tool).collect::<Result<_>>()?))
        };
        let loading =
            self.load(table, namespace, program, |manifest| (manifest.builder, manifest.tools), prepare, progress);
        loading.await.map_err(|error| error.about("the environment's builder"))
    }

    /// Loads a module of an unpacked package, to run with no loader. A large one gets a quick compile, and then its
    /// source is returned too, for the caller to pass to `optimized`.
    pub(crate) async fn module(
        &self,
        namespace: &Name,
        package: &Path,
        name: &str,
    ) -> Result<(ProgramHandle<ServerProgram>, Option<Source>)> {
        let load = async || {
            let source = source_of(Some(namespace), package, name).await?;
            if fs::metadata(&source.path)?.len() >= LARGE_MODULE_BYTES && !self.code.has(&source) {
                // Winch lacks some of WebAssembly's features; then there is only the slow way.
                if let Ok(quick) = self.compile_quickly(&source).await {
                    return Ok((
                        quick,
                        Some(Source { options: CompileOptions { background: true, ..source.options }, ..source }),
                    ));
                }
            }
            Ok::<_, Error>((self.optimized(&source).await?, None))
        };
        load().await.map_err(|error| error.about(name))
    }

    async fn compile_quickly(&self, source: &Source) -> Result<ProgramHandle<ServerProgram>> {
        self.load_lone(self.sandbox_for(Tier::Quick).await?, &source.clone().at_tier(Tier::Quick)).await
    }

    async fn sandbox_for(&self, tier: Tier) -> Result<&Arc<Sandbox>> {
        match tier {
            Tier::Quick => self.quick_sandbox.get_or_try_init(async || self.sandbox.quick()).await,
            _ => Ok(&self.sandbox),
        }
    }

    pub(crate) async fn optimized(&self, source: &Source) -> Result<ProgramHandle<ServerProgram>> {
        self.load_lone(&self.sandbox, source).await
    }

    async fn load_lone(&self, sandbox: &Arc<Sandbox>, source: &Source) -> Result<ProgramHandle<ServerProgram>> {
        let program = ServerProgram::new(sandbox, &sandbox.load(&self.code, source).await?)?;
        Ok(ProgramHandle::new(Arc::new(Slot::from(Loaded {
            program,
            module: source.path.clone(),
            files: None,
            registry_kinds: Vec::new(),
            signatures: Vec::new(),
            _lease: None,
        }))))
    }

    /// Returns the namespace that owns the program, unless it is built in, and the directory that it is unpacked in.
    fn place_of<'n>(&self, namespace: &'n Name, program: &Program) -> Result<(Option<&'n Name>, PathBuf)> {
        let (owner, digest) = match program {
            // After an upgrade, this release's bundle replaces the one that the revision names.
            Program::Builtin { name, .. } => (None, self.bundles.digest(name)?),
            _ => (Some(namespace), program.digest()?),
        };
        Ok((owner, self.directory.join(owner.map_or(BUILTIN_SCOPE, |name| name)).join(digest.to_string())))
    }

    async fn load<P>(
        &self,
        table: &ProgramTable<P>,
        namespace: &Name,
        program: &Program,
        modules: fn(Manifest) -> (Option<String>, Vec<String>),
        prepare: Prepare<P>,
        progress: Option<Progress>,
    ) -> Result<ProgramHandle<P>> {
        let (owner, directory) = self.place_of(namespace, program)?;
        let slot = table.slot(&directory, owner.is_none() && table.tier != Tier::Quick);
        let load = async || {
            let lease =
                self.cache.provide(&directory, Priority::Normal, |into| self.unpack(namespace, program, into)).await?;
            let is_bundle = directory.join(MANIFEST_FILE).exists();
            let manifest = is_bundle.then(|| read_manifest(&directory)).transpose()?;
            let registry_kinds = manifest.iter().flat_map(|manifest| manifest.registries.keys().cloned()).collect();
            let signatures = manifest.iter().flat_map(|manifest| manifest.signatures.clone()).collect();
            let (name, paths) = manifest.map_or((Some(LONE_MODULE.into()), Vec::new()), modules);
            let name = name.ok_or_else(|| Error::invalid(format_args!("the bundle's {MANIFEST_FILE} names none")))?;
            let sandbox = self.sandbox_for(table.tier).await?;
            let mut sources = Vec::new();
            for path in [&name].into_iter().chain(&paths) {
                sources.push(source_of(owner, &directory, path).await?.at_tier(table.tier));
            }
            let mut codes = self.compile(sandbox, sources, progress).await?;
            let tools = paths.into_iter().zip(codes.split_off(1)).collect();
            let program = prepare(sandbox, &codes[0], tools)?;
            Ok::<_, Error>(Loaded {
                program,
                module: directory.join(name),
                files: is_bundle.then(|| directory.clone()),
                registry_kinds,
                signatures,
                _lease: Some(lease),
            })
        };
        slot.get_or_try_init(load).await?;
        Ok(ProgramHandle::new(slot))
    }

    async fn unpack(&self, namespace: &Name, program: &Program, into: PathBuf) -> Result<()> {
        let mut archive = match program.clone() {
            Program::Uploaded(archive) => archive,
            Program::Builtin { name, .. } => {
                let bundles = self.bundles.clone();
                return blocking(move || bundles.unpack(&name, &into)).await;
            }
            Program::Container(_) => return Err(Error::invalid("a container cannot run in a WASI sandbox")),
        };
        archive.filename = Some(LONE_MODULE.into());
        let fetched = self.fetcher.fetch(namespace, &archive).await?;
        let is_zip = fetched.format == Format::Zip;
        fetched.unpack(open_dir(&into)?).await?;
        if is_zip {
            read_manifest(&into)?;
        }
        Ok(())
    }

    /// Each module counts towards the progress in proportion to its size.
    async fn compile(&self, sandbox: &Sandbox, sources: Vec<Source>, progress: Option<Progress>) -> Result<Vec<Code>> {
        let size = |source: &Source| fs::metadata(&source.path).map_or(0.0, |metadata| metadata.len() as f64);
        let (total, mut done, mut codes) = (sources.iter().map(size).sum::<f64>(), 0.0, Vec::new());
        for source in sources {
            let own = size(&source);
            let part = |whole: Progress| -> Progress { Arc::new(move |share| whole((done + share * own) / total)) };
            codes.push(sandbox.load(&self.code, &Source { progress: progress.clone().map(part), ..source }).await?);
            done += own;
        }
        Ok(codes)
    }
}

fn read_manifest(bundle: &Path) -> Result<Manifest> {
    let path = bundle.join(MANIFEST_FILE);
    if !fs::metadata(&path).is_ok_and(|metadata| metadata.is_file() && metadata.len() <= MAX_MANIFEST_BYTES) {
        return Err(Error::invalid(format_args!("a bundle needs a small {MANIFEST_FILE} at the top of its zip")));
    }
    Manifest::parse(&fs::read(path)?)
}
