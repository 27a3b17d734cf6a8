//! Resolves an entry point to a file and an export. It follows Fission's rules, but accepts a little more.

use std::fs;

use scission_js_modules::{ImportKind, PACK_DIRECTORY, SCRIPT_EXTENSIONS, is_script};
use scission_runtime_sdk::PACKAGE;

use crate::package::Package;

const DEFAULT: &str = "default";
/// The words that mark a tool's configuration or a test, as in `jest.config.js`.
const TOOLS_MARKS: [&str; 6] = ["conf", "config", "setup", "spec", "test", "workspace"];
const TOOLS_STEMS: [&str; 5] = ["gruntfile", "gulpfile", "jakefile", "knexfile", "plopfile"];

pub struct Entry {
    pub id: String,
    /// The export names to try, in order. The first that exists is the function.
    pub exports: Vec<String>,
}

pub fn choose(package: &Package, entry_point: &str) -> Result<Entry, String> {
    let entries = fs::read_dir(PACKAGE).map_err(|error| format!("cannot list the package: {error}"))?;
    let mut top: Vec<_> = entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    top.retain(|name| name != PACK_DIRECTORY);
    top.sort();
    let entry = |id: &str, exports: &[&str]| Entry {
        id: id.into(),
        exports: exports.iter().map(|name| name.to_string()).collect(),
    };
    let entry_point = entry_point.trim_start_matches("./");

    if let [only] = &top[..]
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

fn is_for_a_tool(name: &str) -> bool {
    let mut words = name.split('.');
    let stem = words.next().unwrap_or_default().to_ascii_lowercase();
    stem.is_empty() || TOOLS_STEMS.contains(&stem.as_str()) || words.any(|word| TOOLS_MARKS.contains(&word))
}

fn find_file(package: &Package, stem: &str) -> Option<String> {
    if stem.split('/').any(|segment| matches!(segment, "" | "." | "..")) {
        return None;
    }
    let candidates = std::iter::once("").chain(SCRIPT_EXTENSIONS).map(|extension| format!("{stem}{extension}"));
    candidates.filter(|id| is_script(id)).find(|id| package.is_file(id))
}

fn default_file(package: &Package, scripts: &[&str]) -> Option<String> {
    let main = || {
        let manifest: serde_json::Value = serde_json::from_str(&package.source("package.json").ok()?).ok()?;
        package.resolve("", &format!("./{}", manifest["main"].as_str()?), ImportKind::Require).ok()
    };
    // Fission prefers a package's only script to package.json's `main`, and accepts only a top-level `main`. But if
    // `main` is in src/, the only top-level script is probably a tool's configuration.
    let conventional = || {
        let names = ["index", "main"]
            .into_iter()
            .flat_map(|stem| SCRIPT_EXTENSIONS.map(|extension| format!("{stem}{extension}")));
        names.into_iter().find(|name| scripts.contains(&name.as_str()))
    };
    let first = || scripts.first().map(|first| first.to_string());
    main().or_else(conventional).or_else(first).or_else(|| find_file(package, "src/index"))
}
