//! Warns of the settings and files that another installer would follow, and that a build does not.

use std::{fs, path::Path};

use nodejs_semver::Range;
use scission_js_modules::decode_source;

use super::manifest::Manifest;
use crate::problem::Problem;

const OTHER_LOCKFILES: [&str; 3] = ["bun.lock", "bun.lockb", "deno.lock"];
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
    let patches = [
        ("pnpm.patchedDependencies", &manifest.field("pnpm")["patchedDependencies"]),
        ("patchedDependencies", manifest.field("patchedDependencies")),
    ];
    for (name, _) in patches.into_iter().filter(|(_, value)| !value.is_null()) {
        warn(file, format!("{name} is ignored, as it is by npm; upload the patched packages"));
    }
    for pattern in manifest.workspaces().into_iter().filter(|pattern| pattern.contains(['{', '('])) {
        warn(file, format!("the workspace pattern {pattern} is ignored; give each alternative its own pattern"));
    }
    if let Some(wanted) = manifest.field("engines")["node"].as_str()
        && let (Ok(range), Ok(node)) = (Range::parse(wanted), Range::parse(NODE))
        && !range.allows_any(&node)
    {
        warn(file, format!("engines.node is {wanted}, but the function runs as if on Node {NODE}"));
    }
}

/// These count only through their own tool's lockfile.
pub fn other_overrides(file: &str, manifest: &Manifest) {
    let fields =
        [("resolutions", manifest.field("resolutions")), ("pnpm.overrides", &manifest.field("pnpm")["overrides"])];
    for (name, _) in fields.into_iter().filter(|(_, value)| !value.is_null()) {
        warn(file, format!("{name} is ignored, as it is by npm; use overrides"));
    }
}

pub fn patch(lockfile: &str, package: &str) {
    warn(lockfile, format!("{package} is installed without its patch; upload the patched package"));
}

pub fn unusable_lockfile(name: &str, why: &str) {
    let fix = "to pin versions, install again and upload the new lockfile";
    warn(
        name,
        format!("this lockfile is not followed, because {why}. The versions installed may differ from its own; {fix}"),
    );
}

pub fn other_lockfiles(root: &Path) {
    for name in OTHER_LOCKFILES.into_iter().filter(|name| root.join(name).exists()) {
        let fix = "to pin versions, run `npm install --package-lock-only` and upload that lockfile";
        warn(name, format!("this lockfile is not read, so the versions installed may differ from these; {fix}"));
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
