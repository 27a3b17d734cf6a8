//! Loaders, builders and packages' own modules: fetched, unpacked and compiled once.

use std::{
    collections::{HashMap, HashSet},
    fs,
    io::Cursor,
    path::{Path, PathBuf},
    sync::{Arc, Weak},
};

use futures::future::OptionFuture;
use parking_lot::Mutex;
use scission_archive::{Format, open_dir, unpack};
use scission_model::{
    Archive, ArchiveLimits, Builtin, Catalog, Digest, Error, Hasher, MANIFEST_FILE, Manifest, Name, Program,
    ResolvedEnvironment, Result,
};
use scission_sandbox::{BuilderProgram, Code, CodeCache, Sandbox, ServerProgram, Source};
use tokio::sync::OnceCell;

use crate::{Fetcher, blocking, scratch::install};

/// Cannot be a namespace's name.
const BUILTIN_SCOPE: &str = "_builtin";
/// The name that a lone `.wasm` file gets.
const LONE_MODULE: &str = "module.wasm";
const MAX_MANIFEST_BYTES: u64 = 1 << 20;

/// Describes the bundles that come with the platform, each a zip.
pub fn catalog_of(bundles: &[&[u8]]) -> Result<Catalog> {
    let describe = |zip: &&[u8]| {
        let manifest = Manifest::parse(scission_archive::read_file(Cursor::new(zip), MANIFEST_FILE)?.as_bytes())?;
        Ok(Builtin { manifest, digest: Digest::of(zip) })
    };
    bundles.iter().map(describe).collect::<Result<_>>().map(Catalog)
}

/// A program, and the files that it sees at `/env`.
pub(crate) struct Loaded<P> {
    pub program: P,
    pub files: Option<PathBuf>,
}

type Slot<P> = OnceCell<Loaded<P>>;

/// A program stays in memory while anyone holds one of these.
pub(crate) struct Held<P>(Arc<Slot<P>>);

impl<P> Held<P> {
    pub fn get(&self) -> Result<&Loaded<P>> {
        self.0.get().ok_or_else(|| Error::internal("a program was used before it was loaded"))
    }
}

struct Shelf<P> {
    slots: Mutex<HashMap<PathBuf, Weak<Slot<P>>>>,
    /// Built-in programs are never let go.
    pinned: Mutex<HashMap<PathBuf, Arc<Slot<P>>>>,
}

impl<P> Shelf<P> {
    fn new() -> Self {
        Self { slots: Mutex::default(), pinned: Mutex::default() }
    }

    fn slot(&self, directory: &Path, pin: bool) -> Arc<Slot<P>> {
        if pin {
            return self.pinned.lock().entry(directory.into()).or_default().clone();
        }
        let mut slots = self.slots.lock();
        slots.retain(|_, slot| slot.strong_count() > 0);
        let slot = slots.get(directory).and_then(Weak::upgrade).unwrap_or_default();
        slots.insert(directory.into(), Arc::downgrade(&slot));
        slot
    }
}

pub struct Programs {
    sandbox: Arc<Sandbox>,
    code: Arc<CodeCache>,
    pub(crate) fetcher: Fetcher,
    directory: PathBuf,
    catalog: Catalog,
    runtimes: Shelf<ServerProgram>,
    builders: Shelf<BuilderProgram>,
}

impl Programs {
    /// Unpacks the built-in bundles into `directory`, and clears the rest of it.
    pub fn new(
        sandbox: Arc<Sandbox>,
        code: Arc<CodeCache>,
        fetcher: Fetcher,
        directory: PathBuf,
        bundles: &[&[u8]],
    ) -> Result<Arc<Self>> {
        let catalog = catalog_of(bundles)?;
        for (zip, Builtin { digest, .. }) in bundles.iter().zip(&catalog.0) {
            let path = directory.join(BUILTIN_SCOPE).join(digest.to_string());
            if !path.is_dir() {
                let unpacked = fetcher.scratch.directory()?;
                unpack(Cursor::new(zip), &open_dir(unpacked.path())?, ArchiveLimits::DEFAULT)?;
                install(unpacked, &path)?;
            }
        }
        let current: HashSet<_> = catalog.0.iter().map(|builtin| builtin.digest.to_string()).collect();
        crate::host::remove_unless(&directory, |scope, name| scope == BUILTIN_SCOPE && current.contains(name))?;
        let (runtimes, builders) = (Shelf::new(), Shelf::new());
        Ok(Arc::new(Self { sandbox, code, fetcher, directory, catalog, runtimes, builders }))
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// Compiles and links a runtime, and fails unless it is usable.
    pub async fn prepare_runtime(&self, namespace: &Name, runtime: Option<&Program>) -> Result<()> {
        OptionFuture::from(runtime.map(|runtime| self.runtime(namespace, runtime))).await.transpose().map(drop)
    }

    /// As `prepare_runtime`, for the builder too.
    pub async fn prepare_environment(&self, namespace: &Name, environment: &ResolvedEnvironment) -> Result<()> {
        let builder =
            OptionFuture::from(environment.builder.as_ref().map(|builder| self.builder(namespace, &builder.program)));
        let (runtime, builder) = tokio::join!(self.prepare_runtime(namespace, environment.runtime.as_ref()), builder);
        runtime.and(builder.transpose().map(drop))
    }

    pub(crate) async fn runtime(&self, namespace: &Name, program: &Program) -> Result<Held<ServerProgram>> {
        let held = self.load(&self.runtimes, namespace, program, |manifest| manifest.runtime, ServerProgram::new);
        held.await.map_err(|error| error.about("the environment's runtime"))
    }

    pub(crate) async fn builder(&self, namespace: &Name, program: &Program) -> Result<Held<BuilderProgram>> {
        let held = self.load(&self.builders, namespace, program, |manifest| manifest.builder, BuilderProgram::new);
        held.await.map_err(|error| error.about("the environment's builder"))
    }

    /// A module of an unpacked package, to run with no loader.
    pub(crate) async fn module(&self, namespace: &Name, package: &Path, name: &str) -> Result<Held<ServerProgram>> {
        let code = self.compile(Some(namespace), package, name).await;
        let program =
            code.and_then(|code| ServerProgram::new(&self.sandbox, &code)).map_err(|error| error.about(name))?;
        Ok(Held(Arc::new(Slot::from(Loaded { program, files: None }))))
    }

    async fn load<P>(
        &self,
        shelf: &Shelf<P>,
        namespace: &Name,
        program: &Program,
        module: fn(Manifest) -> Option<String>,
        prepare: fn(&Arc<Sandbox>, &Code) -> Result<P>,
    ) -> Result<Held<P>> {
        let (owner, digest) = match program {
            // After an upgrade, this release's own stands in for the one that was pinned.
            Program::Builtin { name, .. } => (None, self.catalog.for_image(name)?.digest),
            Program::Uploaded(_) => (Some(namespace), program.digest()?),
        };
        let directory = self.directory.join(owner.map_or(BUILTIN_SCOPE, |name| name)).join(digest.to_string());
        let slot = shelf.slot(&directory, owner.is_none());
        let load = async || {
            if let (Program::Uploaded(archive), false) = (program, directory.is_dir()) {
                self.install(namespace, archive, &directory).await?;
            }
            let is_bundle = directory.join(MANIFEST_FILE).exists();
            let name = if is_bundle { module(read_manifest(&directory)?) } else { Some(LONE_MODULE.into()) };
            let name = name.ok_or_else(|| Error::invalid(format_args!("the bundle's {MANIFEST_FILE} names none")))?;
            let program = prepare(&self.sandbox, &self.compile(owner, &directory, &name).await?)?;
            Ok::<_, Error>(Loaded { program, files: is_bundle.then(|| directory.clone()) })
        };
        slot.get_or_try_init(load).await?;
        Ok(Held(slot))
    }

    async fn install(&self, namespace: &Name, archive: &Archive, directory: &Path) -> Result<()> {
        let mut archive = archive.clone();
        archive.filename = Some(LONE_MODULE.into());
        let (fetched, unpacked) = (self.fetcher.fetch(namespace, &archive).await?, self.fetcher.scratch.directory()?);
        let is_zip = fetched.format == Format::Zip;
        fetched.unpack(unpacked.path().into()).await?;
        if is_zip {
            read_manifest(unpacked.path())?;
        }
        let directory = directory.to_owned();
        blocking(move || Ok(install(unpacked, &directory)?)).await
    }

    async fn compile(&self, namespace: Option<&Name>, directory: &Path, name: &str) -> Result<Code> {
        let (directory, name) = (directory.to_owned(), name.to_owned());
        let (path, digest) = blocking(move || {
            let absent = |error| Error::invalid(format_args!("cannot read the module {name:?}: {error}"));
            // Through cap-std, which refuses a name that leads out.
            let digest = open_dir(&directory)?.open(&name).and_then(Hasher::read_all).map_err(absent)?;
            Ok((directory.join(name), digest))
        })
        .await?;
        self.code.load(&self.sandbox, &Source { namespace: namespace.cloned(), path, digest }).await
    }
}

fn read_manifest(bundle: &Path) -> Result<Manifest> {
    let path = bundle.join(MANIFEST_FILE);
    if !fs::metadata(&path).is_ok_and(|metadata| metadata.is_file() && metadata.len() <= MAX_MANIFEST_BYTES) {
        return Err(Error::invalid(format_args!("a bundle needs a small {MANIFEST_FILE} at the top of its zip")));
    }
    Manifest::parse(&fs::read(path)?)
}
