//! The deployment package. The builder's output is used where it exists. Other modules, and packages that were never
//! built, are resolved and compiled here.

use std::{
    cell::{LazyCell, OnceCell},
    collections::HashSet,
    fs, io,
    path::Path,
};

use scission_js_modules::{
    Format, Import, ImportKind, ModuleRecord, Pack, Resolver, decode_source, is_dependency, source_place,
};
use scission_runtime_sdk::{Diagnostic, PACKAGE};

use crate::load_error;

pub struct Package {
    pack: Option<Pack>,
    resolver: LazyCell<Resolver>,
}

thread_local! {
    static OPENED: OnceCell<&'static Package> = const { OnceCell::new() };
}

pub fn open() -> io::Result<&'static Package> {
    OPENED.with(|opened| match opened.get() {
        Some(package) => Ok(*package),
        None => {
            let package = Package {
                pack: Pack::open(Path::new(PACKAGE))?,
                resolver: LazyCell::new(|| Resolver::new(Path::new(PACKAGE))),
            };
            Ok(*opened.get_or_init(|| Box::leak(Box::new(package))))
        }
    })
}

/// Closes the package's files. They are reopened on demand.
pub fn close_files() {
    open().into_iter().filter_map(|package| package.pack.as_ref()).for_each(Pack::close);
}

impl Package {
    /// A file that did not compile counts as not built, so that code which loads it gets the engine's own error.
    pub fn record(&self, id: &str) -> Option<&ModuleRecord> {
        self.pack.as_ref()?.module(id).filter(|record| record.format != Format::Invalid)
    }

    fn imports(&self, id: &str) -> &[Import] {
        self.pack.as_ref().and_then(|pack| pack.module(id)).map(|record| record.imports.as_slice()).unwrap_or_default()
    }

    pub fn is_file(&self, id: &str) -> bool {
        self.record(id).is_some() || Path::new(PACKAGE).join(id).is_file()
    }

    pub fn source(&self, id: &str) -> io::Result<String> {
        Ok(decode_source(&fs::read(Path::new(PACKAGE).join(id))?))
    }

    pub fn bytecode(&self, id: &str) -> io::Result<Option<Vec<u8>>> {
        let pack = self.pack.as_ref().filter(|pack| pack.is_current);
        pack.and_then(|pack| Some(pack.read(self.record(id)?.bytecode))).transpose()
    }

    pub fn javascript(&self, id: &str) -> io::Result<String> {
        match (&self.pack, self.record(id).and_then(|record| record.generated)) {
            (Some(pack), Some((javascript, _))) => Ok(decode_source(&pack.read(javascript)?)),
            _ if scission_js_modules::needs_transform(id) => Err(match self.imports(id) {
                [Import { target: Err(why), line, .. }] => io::Error::other(format!("line {line}: {why}")),
                _ => io::Error::other(
                    "TypeScript and JSX must be built; upload the code as source, in an environment that has a builder",
                ),
            }),
            _ => self.source(id),
        }
    }

    /// Maps a line and column in the module's JavaScript to its source.
    pub fn source_place(&self, id: &str, place: (u32, u32)) -> (u32, u32) {
        let mappings = self.record(id).and_then(|record| self.pack.as_ref()?.mappings(record.generated?.1).ok());
        mappings.map_or(place, |mappings| source_place(&mappings, place))
    }

    pub fn resolve(&self, importer: &str, specifier: &str, kind: ImportKind) -> Result<String, String> {
        let is_require = |kind| kind == ImportKind::Require;
        let mut imports = self.record(importer).into_iter().flat_map(|record| &record.imports);
        match imports.find(|import| import.specifier == specifier && is_require(import.kind) == is_require(kind)) {
            Some(import) => import.target.clone(),
            None => self.resolver.resolve(importer, specifier, kind),
        }
    }

    /// Finds an import or a file that the entry point reaches and that is certain to fail, even if only in a request.
    /// Dependencies often name optional modules, so only their static imports count.
    pub fn first_unresolved_import(&self, entry: &str) -> Option<Diagnostic> {
        let (mut seen, mut pending) = (HashSet::from([entry]), vec![entry]);
        while let Some(id) = pending.pop() {
            let imports = self.imports(id).iter();
            for import in
                imports.filter(|import| !import.guarded && (import.kind == ImportKind::Static || !is_dependency(id)))
            {
                match &import.target {
                    Ok(target) => pending.extend(seen.insert(target).then_some(target.as_str())),
                    Err(why) => return Some(load_error::at(id, (import.line, import.column), why)),
                }
            }
        }
        None
    }

    /// Whether one module imports another, directly or through more of the user's own.
    pub fn reaches(&self, from: &str, wanted: &str) -> bool {
        // The builder does not read a file with no extension, such as `bin/www`, so only its text can tell.
        if self.record(from).is_none() {
            let stem = wanted.rsplit_once('.').map_or(wanted, |(stem, _)| stem);
            return self.source(from).is_ok_and(|source| source.contains(&format!("./{stem}")));
        }
        let (mut seen, mut pending) = (HashSet::new(), vec![from]);
        while let Some(id) = pending.pop() {
            let targets = self.imports(id).iter().filter_map(|import| import.target.as_deref().ok());
            pending.extend(targets.filter(|target| !is_dependency(target) && seen.insert(*target)));
        }
        seen.contains(wanted)
    }

    /// A static import of a module, in the user's own code if there is one.
    pub fn importer_of(&self, target: &str) -> Option<(&str, (u32, u32))> {
        let importers = self.pack.as_ref()?.modules().filter_map(|(id, record)| {
            let import = record
                .imports
                .iter()
                .find(|import| import.kind == ImportKind::Static && import.target.as_deref() == Ok(target))?;
            Some((id.as_str(), (import.line, import.column)))
        });
        importers.min_by_key(|(id, _)| is_dependency(id))
    }
}
