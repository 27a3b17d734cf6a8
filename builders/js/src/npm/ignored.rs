//! Warns of the settings and files that another installer would follow, and that a build does not.

use std::{fs, path::Path};

use nodejs_semver::Range;
use scission_js_modules::decode_source;

use super::manifest::Manifest;
use crate::problem::Problem;

const FOREIGN_LOCKFILES: [&str; 5] = ["yarn.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb", "deno.lock"];
/// The settings in .npmrc that cannot change what a build installs.
const HARMLESS_SETTINGS: [&str; 9] = [
    "audit",
    "engine-strict",
    "fund",
    "ignore-scripts",
    "loglevel",
    "progress",
    "save-exact",
    "save-prefix",
    "update-notifier",
];
/// The versions of Node whose behaviour the loader follows.
const NODE: &str = "22.x";

fn warn(file: &str, message: String) {
    Problem::at(file, (0, 0), message).report_warning();
}

pub fn in_manifest(file: &str, manifest: &Manifest) {
    if manifest.has_install_script() {
        warn(file, "the install scripts are skipped, as no script runs in a build; upload what they make".into());
    }
    let fields = [
        ("resolutions", manifest.field("resolutions"), "use overrides"),
        ("pnpm.overrides", &manifest.field("pnpm")["overrides"], "use overrides"),
        ("pnpm.patchedDependencies", &manifest.field("pnpm")["patchedDependencies"], "upload the patched packages"),
        ("patchedDependencies", manifest.field("patchedDependencies"), "upload the patched packages"),
    ];
    for (name, _, fix) in fields.into_iter().filter(|(_, value, _)| !value.is_null()) {
        warn(file, format!("{name} is ignored, as it is by npm; {fix}"));
    }
    for pattern in manifest.workspaces() {
        if pattern.trim_end_matches("/**").trim_end_matches("/*").contains(['*', '?', '!', '{', '[']) {
            warn(file, format!("the workspace pattern {pattern} is ignored; name a directory, or DIRECTORY/*"));
        }
    }
    if let Some(wanted) = manifest.field("engines")["node"].as_str()
        && let (Ok(range), Ok(node)) = (Range::parse(wanted), Range::parse(NODE))
        && !range.allows_any(&node)
    {
        warn(file, format!("engines.node is {wanted}, but the function runs as if on Node {NODE}"));
    }
}

pub fn foreign_lockfiles(root: &Path) {
    for name in FOREIGN_LOCKFILES.into_iter().filter(|name| root.join(name).exists()) {
        let fix = "to pin versions, run `npm install --package-lock-only` and upload that lockfile";
        warn(name, format!("only npm's lockfile is read, so the versions installed may differ from these; {fix}"));
    }
}

/// The warning names no setting, because a line may hold a credential.
pub fn npmrc(root: &Path) {
    let text = decode_source(&fs::read(root.join(".npmrc")).unwrap_or_default());
    let mut names = text.lines().filter_map(|line| line.split('=').next()).map(str::trim);
    if names.any(|name| !name.is_empty() && !name.starts_with(['#', ';']) && !HARMLESS_SETTINGS.contains(&name)) {
        let fix = "the operator sets registries and their credentials, and a lockfile fixes what is installed";
        warn(".npmrc", format!("this file is not read; {fix}"));
    }
}
