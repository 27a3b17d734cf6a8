//! Node's module resolution, confined to the package.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use oxc_resolver::{FileMetadata, FileSystem, ResolveError, ResolveOptions, ResolverGeneric, TsconfigDiscovery};

use crate::{
    BUILTIN, COMPILER_HELPERS, ImportKind, SCRIPT_EXTENSIONS,
    addons::{self, Addon},
    decode_source, is_dependency, needs_transform, package_of,
};

/// Where the loader sees the package, and so where absolute paths in users' code point.
const RUNTIME_ROOT: &str = "/userfunc/deployarchive/";
/// The library's id for `scission:state`. Stored packages hold it, so it must not change.
const STATE_MODULE: &str = "node:scission/state";

pub struct Resolver {
    import: ResolverGeneric<Rooted>,
    require: ResolverGeneric<Rooted>,
    /// Follows the importer's tsconfig.json, for what Node itself cannot resolve.
    typescript: ResolverGeneric<Rooted>,
}

impl Resolver {
    pub fn new(package: &Path) -> Self {
        let strings = |items: &[&str]| items.iter().map(|item| item.to_string()).collect::<Vec<_>>();
        let options = |condition| ResolveOptions {
            condition_names: strings(&["node", condition]),
            extensions: strings(&[&[".js", ".json"], &SCRIPT_EXTENSIONS[1..], &[".node"]].concat()),
            // TypeScript imports a file by the name that it would have once compiled.
            extension_alias: [(".js", ".ts .tsx .jsx"), (".jsx", ".tsx"), (".mjs", ".mts"), (".cjs", ".cts")]
                .map(|(written, sources)| {
                    (written.into(), [written].into_iter().chain(sources.split(' ')).map(Into::into).collect())
                })
                .into(),
            builtin_modules: true,
            ..ResolveOptions::default()
        };
        let import = ResolverGeneric::new_with_file_system(Rooted(package.into()), options("import"));
        let typescript = ResolveOptions { tsconfig: Some(TsconfigDiscovery::Auto), ..options("import") };
        Self {
            require: import.clone_with_options(options("require")),
            typescript: import.clone_with_options(typescript),
            import,
        }
    }

    /// Returns the replacement for the binary of the package at `location`, whatever alias it is installed under.
    pub fn built_in_addon(&self, location: &str) -> Option<&'static Addon> {
        let found = self.require.resolve(Path::new("/").join(location), "./package.json").ok()?;
        let manifest = found.package_json()?;
        addons::built_in(manifest.name()?, manifest.version()?)
    }

    /// The id of the module that `importer` means, or a message that says why there is none.
    pub fn resolve(&self, importer: &str, specifier: &str, kind: ImportKind) -> Result<String, String> {
        if specifier == COMPILER_HELPERS {
            return Ok(specifier.into());
        }
        if specifier == "scission:state" {
            return Ok(STATE_MODULE.into());
        }
        if addons::leads_to_binary(specifier)
            && let Some(addon) = package_of(importer).and_then(|(location, _)| self.built_in_addon(location))
        {
            return Ok(addon.id.into());
        }
        if let Some(id) = package_of(importer).and_then(|(_, name)| addons::accelerator(name, specifier)) {
            return Ok(id.into());
        }
        let resolver = if kind == ImportKind::Require { &self.require } else { &self.import };
        let owner = package_of(importer).map(|(_, name)| format!(", which {name} needs,")).unwrap_or_default();
        let native = || Err(format!("'{specifier}'{owner} {}", addons::refusal(&owner)));
        let follows_tsconfig = !is_dependency(importer) && (kind != ImportKind::Require || needs_transform(importer));
        let importer = Path::new("/").join(importer);
        let path = specifier.strip_prefix("file://").unwrap_or(specifier);
        let path = path.strip_prefix(RUNTIME_ROOT).map_or(path.into(), |inside| format!("/{inside}"));
        let found = match resolver.resolve(importer.parent().unwrap_or(&importer), &path) {
            Err(error) if follows_tsconfig && !matches!(error, ResolveError::Builtin { .. }) => {
                self.typescript.resolve_file(&importer, &path).map_err(|_| error)
            }
            found => found,
        };
        match found {
            Ok(found) if found.path().extension().is_some_and(|extension| extension == "node") => native(),
            Err(ResolveError::NotFound(_)) if specifier.ends_with(".node") => native(),
            Ok(found) => Ok(found.path().to_string_lossy().trim_start_matches('/').into()),
            Err(ResolveError::Builtin { resolved, .. }) => Ok(resolved),
            Err(_) if specifier.starts_with(BUILTIN) => {
                Err(format!("Cannot find module '{specifier}': Node has no built-in module of that name"))
            }
            Err(ResolveError::NotFound(_) | ResolveError::ExtensionAlias(..)) if path.starts_with(['.', '/']) => {
                Err(format!("Cannot find module '{specifier}': there is no such file in the package; upload it too"))
            }
            Err(ResolveError::NotFound(_)) => Err(format!(
                "Cannot find module '{specifier}': it is not installed; add it to \"dependencies\" in package.json, and upload that too"
            )),
            Err(ResolveError::Json(error)) => {
                let file = error.path.strip_prefix("/").unwrap_or(&error.path).display();
                Err(format!("Cannot find module '{specifier}': {file} is not valid JSON ({})", error.message))
            }
            Err(other) => Err(format!("Cannot find module '{specifier}': {other}")),
        }
    }
}

/// Presents the package as `/`, because the resolver searches parent directories and WASI has none above the package.
pub struct Rooted(pub PathBuf);

impl Rooted {
    fn real(&self, path: &Path) -> PathBuf {
        self.0.join(path.strip_prefix("/").unwrap_or(path))
    }
}

fn describe(metadata: fs::Metadata) -> FileMetadata {
    FileMetadata::new(metadata.is_file(), metadata.is_dir(), metadata.is_symlink())
}

impl FileSystem for Rooted {
    fn new() -> Self {
        Self("/".into())
    }

    /// The resolver reads only JSON, which it needs in UTF-8.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.read_to_string(path).map(String::into_bytes)
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        Ok(decode_source(&fs::read(self.real(path))?))
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        fs::metadata(self.real(path)).map(describe)
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        fs::symlink_metadata(self.real(path)).map(describe)
    }

    fn read_link(&self, path: &Path) -> Result<PathBuf, ResolveError> {
        Ok(fs::read_link(self.real(path))?)
    }

    /// The resolver follows links itself, and asks this only as a last resort.
    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        fs::metadata(self.real(path)).map(|_| path.into())
    }
}
