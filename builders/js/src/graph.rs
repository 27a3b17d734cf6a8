//! Compiles all of the user's scripts, and whatever they reach. An import that does not resolve
//! is only recorded: it fails the functions that reach it, when they are loaded.

use std::{
    collections::{BTreeSet, VecDeque},
    fs,
    path::Path,
};

use scission_js_modules::{
    BUILTIN, Import, ModuleRecord, PACK_DIRECTORY, PackWriter, Resolver, decode_source, is_dependency, is_script,
};
use walkdir::WalkDir;

use crate::{
    compile::Compiler,
    parse::parse,
    problem::{Lines, Problem, Problems},
};

struct Graph<'p> {
    package: &'p Path,
    resolver: Resolver,
    compiler: Compiler,
    pack: PackWriter,
}

pub fn compile_package(package: &Path) -> Result<PackWriter, Problems> {
    let mut seen = own_scripts(package)?;
    if seen.is_empty() {
        return Err(Problem::general(
            "the package has no JavaScript or TypeScript file; check --env, and the files' extensions".into(),
        )
        .into());
    }
    let mut graph =
        Graph { package, resolver: Resolver::new(package), compiler: Compiler::new()?, pack: PackWriter::default() };
    let mut pending: VecDeque<_> = seen.iter().cloned().collect();
    let mut problems = Problems::default();
    while let Some(id) = pending.pop_front() {
        match graph.add(&id) {
            Ok(reached) => {
                pending.extend(reached.into_iter().filter(|id| !id.starts_with(BUILTIN) && seen.insert(id.clone())))
            }
            // It may be for another platform, and never run. If it does, the loader says what is wrong.
            Err(_) if is_dependency(&id) => {}
            Err(found) => problems.0.extend(found.0),
        }
    }
    if problems.0.is_empty() { Ok(graph.pack) } else { Err(problems) }
}

fn own_scripts(package: &Path) -> Result<BTreeSet<String>, Problems> {
    let mut scripts = BTreeSet::new();
    let is_own =
        |entry: &walkdir::DirEntry| !["node_modules", PACK_DIRECTORY].iter().any(|name| entry.file_name() == *name);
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
        let parsed = parse(id, source)?;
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
        self.pack.add(id.into(), ModuleRecord { format: parsed.format, imports, bytecode, generated });
        Ok(reached)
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
