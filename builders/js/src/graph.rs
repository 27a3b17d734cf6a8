//! Compiles all of the user's scripts, and whatever they reach. An import that does not resolve, or a file that does
//! not compile, is only recorded: it fails the functions that reach it, when they are loaded.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    fs,
    path::Path,
};

use scission_js_modules::{
    BUILTIN, Format, Import, ImportKind, ModuleRecord, PACK_DIRECTORY, PackWriter, Resolver, addons, decode_source,
    is_dependency, is_script, package_of,
};
use walkdir::WalkDir;

use crate::{
    compile::Compiler,
    npm::Native,
    parse::parse,
    problem::{Lines, Problem, Problems},
    transform::Transforms,
};

/// A folder of code for browsers can have hundreds of files that do not compile.
const MOST_WARNINGS: usize = 5;

struct Graph<'p> {
    package: &'p Path,
    resolver: Resolver,
    transforms: Transforms,
    compiler: Compiler,
    pack: PackWriter,
    modules: BTreeMap<String, ModuleRecord>,
}

pub fn compile_package(package: &Path, mut natives: Vec<Native>) -> Result<PackWriter, Problems> {
    let mut seen = own_scripts(package)?;
    if seen.is_empty() {
        return Err(Problem::general(
            "the package has no JavaScript or TypeScript file; check --env, and the files' extensions".into(),
        )
        .into());
    }
    let (resolver, transforms, compiler) = (Resolver::new(package), Transforms::new(package, &seen), Compiler::new()?);
    natives.retain(|native| resolver.built_in_addon(&native.location).is_none());
    let mut graph =
        Graph { package, resolver, transforms, compiler, pack: PackWriter::default(), modules: BTreeMap::new() };
    seen.extend(natives.iter().filter(|native| native.is_required_addon).filter_map(|native| graph.main_of(native)));
    let mut pending: VecDeque<_> = seen.iter().cloned().collect();
    let (mut problems, mut invalid) = (Problems::default(), Vec::new());
    if let Ok(manifest) = fs::read(package.join("package.json")) {
        problems = check_json("package.json", &decode_source(&manifest)).err().unwrap_or_default();
        seen.insert("package.json".into());
    }
    while let Some(id) = pending.pop_front() {
        match graph.add(&id) {
            Ok(reached) => {
                pending.extend(reached.into_iter().filter(|id| !id.starts_with(BUILTIN) && seen.insert(id.clone())))
            }
            // A dependency's file may be for another platform and never run. If it runs, the loader reports the error.
            Err(_) if is_dependency(&id) => {}
            Err(found) => invalid.push((id, found)),
        }
    }
    // The builder does not know the entry point, so it can fail only if no script could be one.
    if graph.modules.keys().all(|id| is_dependency(id)) {
        problems.0.extend(invalid.drain(..).flat_map(|(_, found)| found.0));
    }
    let firsts = invalid.into_iter().filter_map(|(id, found)| Some((id, found.0.into_iter().next()?)));
    for (index, (id, problem)) in firsts.enumerate() {
        if index < MOST_WARNINGS {
            let message = format!("{}\nA function that imports this file will not load.", problem.message);
            Problem::at(&id, (problem.line, problem.column), message).report_warning();
        }
        graph.add_invalid(id, problem);
    }
    graph.suggest_bcrypt();
    problems.0.extend(graph.refuse_native_code(natives));
    graph.modules.into_iter().for_each(|(id, record)| graph.pack.add(id, record));
    if problems.0.is_empty() { Ok(graph.pack) } else { Err(problems) }
}

fn own_scripts(package: &Path) -> Result<BTreeSet<String>, Problems> {
    let mut scripts = BTreeSet::new();
    let is_own = |entry: &walkdir::DirEntry| {
        // A virtual environment of Python's holds scripts for browsers.
        let is_venv = entry.depth() > 0 && entry.file_type().is_dir() && entry.path().join("pyvenv.cfg").exists();
        !is_venv && !["node_modules", PACK_DIRECTORY].iter().any(|name| entry.file_name() == *name)
    };
    for entry in WalkDir::new(package).into_iter().filter_entry(is_own) {
        let entry = entry.map_err(std::io::Error::from)?;
        let id = entry.path().strip_prefix(package).unwrap_or(entry.path()).to_string_lossy();
        if entry.file_type().is_file() && is_script(&id) {
            scripts.insert(id.into_owned());
        }
    }
    Ok(scripts)
}

impl Graph<'_> {
    /// Returns the ids that the module imports.
    fn add(&mut self, id: &str) -> Result<Vec<String>, Problems> {
        let source = decode_source(&fs::read(self.package.join(id))?);
        if id.ends_with(".json") {
            return check_json(id, &source).map(|()| Vec::new());
        }
        let parsed = parse(id, source, |source| self.transforms.compile(id, source, &self.resolver))?;
        let bytecode = self.pack.blob(&self.compiler.compile(id, &parsed)?);
        let generated = match &parsed.mappings {
            Some(mappings) => Some((self.pack.blob(parsed.javascript.as_bytes()), self.pack.mappings(mappings)?)),
            None => None,
        };
        let imports = parsed.imports.into_iter().map(|(found, (line, column))| Import {
            target: self.resolver.resolve(id, &found.specifier, found.kind),
            specifier: found.specifier,
            kind: found.kind,
            guarded: found.guarded,
            line,
            column,
        });
        let imports: Vec<_> = imports.collect();
        let reached = imports.iter().filter_map(|import| import.target.clone().ok()).collect();
        self.modules.insert(id.into(), ModuleRecord { format: parsed.format, imports, bytecode, generated });
        Ok(reached)
    }

    fn add_invalid(&mut self, id: String, Problem { message, line, column, .. }: Problem) {
        let (specifier, kind) = (String::new(), ImportKind::Static);
        let imports = vec![Import { specifier, kind, guarded: false, line, column, target: Err(message) }];
        let bytecode = self.pack.blob(&[]);
        self.modules.insert(id, ModuleRecord { format: Format::Invalid, imports, bytecode, generated: None });
    }

    /// Warns at the first import of bcryptjs, in the user's own code if there is one.
    fn suggest_bcrypt(&self) {
        let imports = self.modules.iter().flat_map(|(id, record)| record.imports.iter().map(move |one| (id, one)));
        let is_inside = |id: &str| package_of(id).is_some_and(|(_, name)| name == "bcryptjs");
        let found = imports.filter(|(id, import)| !is_inside(id) && import.target.as_deref().is_ok_and(is_inside));
        if let Some((id, import)) = found.min_by_key(|(id, _)| is_dependency(id)) {
            let message = "bcryptjs takes seconds for each password here; use the package bcrypt, whose native part is built in, and which reads the same hashes";
            Problem::at(id, (import.line, import.column), message.into()).report_warning();
        }
    }

    fn main_of(&self, native: &Native) -> Option<String> {
        let (_, name) = package_of(&native.location)?;
        let importer = Path::new(&native.dependent).join("package.json");
        self.resolver.resolve(&importer.to_string_lossy(), name, ImportKind::Require).ok()
    }

    /// Returns whether the package catches a failed import, which suggests that it has a JavaScript fallback for its
    /// native code. The load check then decides whether it works.
    fn may_fall_back(&self, location: &str) -> bool {
        let own = self.modules.iter().filter(|(id, _)| package_of(id).is_some_and(|(at, _)| at == location));
        own.flat_map(|(_, record)| &record.imports).any(|import| import.guarded)
    }

    /// Returns a problem for each addon that fails the build. For other native code, only importing it fails.
    fn refuse_native_code(&mut self, natives: Vec<Native>) -> Vec<Problem> {
        let reached: BTreeMap<_, _> = self.modules.keys().filter_map(|id| package_of(id)).collect();
        let is_addon = |at: &str| {
            self.package.join(at).join("binding.gyp").exists()
                && !self.may_fall_back(at)
                && self.resolver.built_in_addon(at).is_none()
        };
        let uploaded = reached.into_iter().filter(|(at, _)| is_addon(at));
        let mut refused: BTreeMap<_, _> =
            uploaded.map(|(at, name)| (at.to_owned(), format!("{name} {}", addons::refusal(name)))).collect();
        let mut problems = Vec::new();
        for Native { location, refusal, is_required_addon, .. } in natives {
            match is_required_addon {
                true if self.may_fall_back(&location) => {}
                true => problems.push(refusal),
                false => _ = refused.insert(location, refusal.message),
            }
        }
        for (id, record) in &mut self.modules {
            for import in &mut record.imports {
                let entered =
                    import.target.as_deref().ok().and_then(package_of).filter(|at| Some(*at) != package_of(id));
                if let Some(why) = entered.and_then(|(at, _)| refused.get(at)) {
                    import.target = Err(why.clone());
                }
            }
        }
        problems
    }
}

fn check_json(id: &str, source: &str) -> Result<(), Problems> {
    let Err(error) = serde_json::from_str::<&serde_json::value::RawValue>(source) else { return Ok(()) };
    let line_start: usize = source.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let place = Lines::new(source).place(line_start + error.column().saturating_sub(1));
    let message = error.to_string();
    Err(Problem::at(id, place, format!("SyntaxError: {}", message.split(" at line ").next().unwrap_or_default()))
        .into())
}
