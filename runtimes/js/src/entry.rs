//! Resolves an entry point to a file and an export. It follows Fission's rules, but accepts a little more.

use std::fs;

use scission_js_modules::{ImportKind, PACK_DIRECTORY, SCRIPT_EXTENSIONS, is_for_a_tool, is_script};
use scission_runtime_sdk::PACKAGE;

use crate::{
    package::Package,
    start_script::{self, Command},
};

const DEFAULT: &str = "default";
/// Where a program usually is, if nothing names it. `npm start` runs server.js.
const PROGRAM_STEMS: [&str; 6] = ["index", "main", "server", "src/server", "src/main", "src/app"];
/// How a file asks whether it is running as a program.
const MAIN_GUARDS: [&str; 4] = ["require.main", "module.parent", "import.meta.main", "process.argv[1]"];
/// A function of Fission's or the Workers contract can hardly be written without one of these.
const HANDLERS_WORDS: [&str; 8] = ["status", "espons", "request", "context", "ctx", "callback", "fetch", "scheduled"];
/// A file with one of each exports a framework's app, which is no function of those contracts.
const APP_EXPORTS: [&str; 2] = ["module.exports = app", "export default app"];
const APP_MAKERS: [&str; 3] = ["express()", "new Koa(", "astify("];

pub struct Entry {
    pub id: String,
    /// The export names to try, in order. The first that exists is the function.
    pub exports: Vec<String>,
    /// Set if the file runs as a program, as it would from a command line.
    pub program: Option<Command>,
}

impl Entry {
    fn program(id: &str, command: Command) -> Self {
        Self { id: id.into(), exports: vec![DEFAULT.into()], program: Some(command) }
    }
}

/// Returns what to load, and what to load next if that does not yield a function. A file's exports come first, since a
/// function may well have a server for development beside it.
pub fn plan(package: &Package, entry_point: &str, is_server: bool) -> Result<(Entry, Option<Entry>), String> {
    let top = top_level()?;
    let chosen = choose(package, &top, entry_point);
    // Most functions are one file, and each look for another would slow their start.
    let is_alone = top.len() == 1 && is_script(&top[0]);
    let manifest = if is_alone { Default::default() } else { manifest(package) };
    let started = start_script::read(&manifest["scripts"]).and_then(|command| {
        let id = find_program(package, &command.file)?;
        let is_wanted = entry_point.is_empty() || chosen.as_ref().is_ok_and(|chosen| chosen.id == id);
        is_wanted.then(|| Entry::program(&id, command))
    });
    let (chosen, started) = match (chosen, started) {
        (Err(_), Some(started)) => return Ok((started, None)),
        (chosen, started) => (chosen?, started),
    };
    let source = package.source(&chosen.id).unwrap_or_default();
    let says = |words: &[&str]| words.iter().any(|word| source.contains(word));
    // A script that was chosen only for coming first may be a migration, or a part of the program.
    let is_guess = !is_alone && entry_point.is_empty() && named_file(package, &manifest).is_none();
    let guessed_program = || {
        let may_be_program = |id: &String| *id != chosen.id && !package.reaches(&chosen.id, id);
        let found =
            PROGRAM_STEMS.iter().filter(|_| is_guess).filter_map(|stem| find_file(package, stem)).find(may_be_program);
        found.map(|id| Entry::program(&id, Command::default()))
    };
    let itself = || (is_server || says(&MAIN_GUARDS)).then(|| Entry::program(&chosen.id, Command::default()));
    let Some(program) = started.or_else(guessed_program).or_else(itself) else { return Ok((chosen, None)) };
    if is_server || !says(&["export"]) || says(&APP_EXPORTS) && says(&APP_MAKERS) {
        return Ok((program, None));
    }
    Ok(match program.id == chosen.id {
        // Only a file that asks whether it is the program has any reason to run twice.
        true if says(&MAIN_GUARDS) => (chosen, Some(program)),
        true if mentions_listen(&source) => (program, None),
        true => (chosen, None),
        false if is_guess && package.reaches(&program.id, &chosen.id) && !says(&HANDLERS_WORDS) => (program, None),
        false => (chosen, Some(program)),
    })
}

/// A database client's `listen` takes the name of a channel, so a call with a string does not count.
pub fn mentions_listen(source: &str) -> bool {
    source.split("listen(").skip(1).any(|arguments| !arguments.starts_with(['"', '\'', '`']))
}

fn manifest(package: &Package) -> serde_json::Value {
    package.source("package.json").ok().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}

fn find_program(package: &Package, file: &str) -> Option<String> {
    start_script::places_of(file).iter().find_map(|path| package.resolve("", path, ImportKind::Require).ok())
}

fn top_level() -> Result<Vec<String>, String> {
    let entries = fs::read_dir(PACKAGE).map_err(|error| format!("cannot list the package: {error}"))?;
    let mut top: Vec<_> = entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    top.retain(|name| name != PACK_DIRECTORY);
    top.sort();
    Ok(top)
}

fn choose(package: &Package, top: &[String], entry_point: &str) -> Result<Entry, String> {
    let entry = |id: &str, exports: &[&str]| Entry {
        id: id.into(),
        exports: exports.iter().map(|name| name.to_string()).collect(),
        program: None,
    };
    let entry_point = entry_point.trim_start_matches("./");

    if let [only] = top
        && (is_script(only) || package.is_file(only))
    {
        // The file's part is ignored, and a bare word may be the file's name or an export's.
        return Ok(match entry_point.rsplit_once('.') {
            _ if entry_point.is_empty() || entry_point == only => entry(only, &[DEFAULT]),
            Some((_, export)) => entry(only, &[export]),
            None if only.starts_with(&format!("{entry_point}.")) => entry(only, &[DEFAULT, entry_point]),
            None => entry(only, &[entry_point, DEFAULT]),
        });
    }
    let scripts: Vec<_> =
        top.iter().map(String::as_str).filter(|name| is_script(name) && !is_for_a_tool(name)).collect();
    if entry_point.is_empty() {
        // With no other script, one that is named like a tool's must be the function.
        let any = || top.iter().find(|name| is_script(name) && !name.starts_with('.')).cloned();
        let id = default_file(package, &scripts).or_else(any);
        return id.map(|id| entry(&id, &[DEFAULT])).ok_or(
            "the package has no script at its top level, except for tools; name one with --entrypoint DIRECTORY/FILE"
                .into(),
        );
    }
    let mut parts = entry_point.split('.');
    let readings = [Some((entry_point, DEFAULT)), entry_point.rsplit_once('.'), parts.next().zip(parts.next())];
    let found =
        readings.into_iter().flatten().find_map(|(file, export)| Some(entry(&find_file(package, file)?, &[export])));
    found.ok_or_else(|| {
        format!("the entry point {entry_point:?} names no file of the package; give FILE or FILE.EXPORT. The package's top level has: {}", top.join(", "))
    })
}

fn find_file(package: &Package, stem: &str) -> Option<String> {
    if stem.split('/').any(|segment| matches!(segment, "" | "." | "..")) {
        return None;
    }
    let candidates = std::iter::once("").chain(SCRIPT_EXTENSIONS).map(|extension| format!("{stem}{extension}"));
    candidates.filter(|id| is_script(id)).find(|id| package.is_file(id))
}

/// The file that package.json or convention names. Fission prefers a package's only script to package.json's `main`, and
/// accepts only a top-level `main`. But if `main` is in src/, the only top-level script is probably a tool's configuration.
fn named_file(package: &Package, manifest: &serde_json::Value) -> Option<String> {
    let main =
        manifest["main"].as_str().and_then(|main| package.resolve("", &format!("./{main}"), ImportKind::Require).ok());
    let conventional = |stem| find_file(package, stem).filter(|id| !id.ends_with('x'));
    main.or_else(|| ["index", "main"].into_iter().find_map(conventional))
}

fn default_file(package: &Package, scripts: &[&str]) -> Option<String> {
    let manifest = manifest(package);
    // A file of JSX is more often a component than a function.
    let first = |is_jsx| scripts.iter().find(|script| script.ends_with('x') == is_jsx).map(|script| script.to_string());
    named_file(package, &manifest)
        .or_else(|| first(false))
        .or_else(|| find_file(package, "src/index"))
        .or_else(|| find_program(package, manifest["main"].as_str()?))
        .or_else(|| PROGRAM_STEMS.iter().find_map(|stem| find_file(package, stem)))
        .or_else(|| first(true))
}
