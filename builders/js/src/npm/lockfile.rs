//! Reading and writing package-lock.json.

use std::fs;

use scission_js_modules::decode_source;
use serde_json::{Value, json};

use super::{
    Project,
    manifest::Manifest,
    plan::Step,
    tree::{self, Tree},
};
use crate::problem::Problem;

const NEWEST_VERSION: u64 = 3;

/// The project's own entry comes from package.json, which may have changed since.
pub fn read(project: &Project<'_>, name: &str) -> Result<Tree, Problem> {
    let mut tree = parse(&fs::read(project.root.join(name))?).map_err(|why| {
        Problem::at(name, (0, 0), format!("{why}; regenerate it with `npm install`, or leave it out"))
    })?;
    tree.insert(String::new(), project.manifest.clone());
    Ok(tree)
}

pub fn parse(bytes: &[u8]) -> Result<Tree, String> {
    let mut lockfile: Value = serde_json::from_str(&decode_source(bytes))
        .map_err(|error| format!("the lockfile is not valid JSON ({error})"))?;
    let mut tree = Tree::default();
    match lockfile["lockfileVersion"].as_u64() {
        Some(1) => flatten(&lockfile, "", &mut tree),
        Some(2..=NEWEST_VERSION) => {
            tree = serde_json::from_value(lockfile["packages"].take()).map_err(|_| "the lockfile lists no packages")?;
        }
        Some(other) => {
            return Err(format!(
                "the lockfile has lockfileVersion {other}, but this release reads 1 to {NEWEST_VERSION}"
            ));
        }
        None => return Err("the lockfile has no lockfileVersion".into()),
    }
    Ok(tree)
}

/// Version 1 nests its packages, and keeps aliases and links in `version`.
fn flatten(parent: &Value, location: &str, tree: &mut Tree) {
    for (name, old) in parent["dependencies"].as_object().into_iter().flatten() {
        let (location, version) = (tree::child(location, name), old["version"].as_str().unwrap_or_default());
        let need = if old["optional"] == true { "optionalDependencies" } else { "dependencies" };
        let entry = Manifest::default()
            .with("resolved", old["resolved"].clone())
            .with("integrity", old["integrity"].clone())
            .with("inBundle", old["bundled"].clone())
            .with("optional", old["optional"].clone())
            .with(need, old["requires"].clone());
        let entry = match (
            version.strip_prefix("npm:").and_then(|alias| alias.rsplit_once('@')),
            version.strip_prefix("file:"),
        ) {
            (Some((package, version)), _) => entry.with("name", package).with("version", version),
            (_, Some(_)) if old["integrity"].is_string() => entry.with("resolved", version),
            (_, Some(directory)) => {
                tree.insert(directory.into(), entry);
                tree.insert(location, Manifest::link_to(directory));
                flatten(old, directory, tree);
                continue;
            }
            _ => entry.with("version", version),
        };
        flatten(old, &location, tree);
        tree.insert(location, entry);
    }
}

pub fn write(tree: &Tree, plan: &[Step<'_>]) -> String {
    let mut packages = tree.0.clone();
    packages.entry(String::new()).and_modify(|root| *root = root.locked().with("name", root.field("name").clone()));
    for step in plan.iter().filter(|step| step.is_optional) {
        packages.entry(step.location.clone()).and_modify(|entry| *entry = entry.clone().with("optional", true));
    }
    format!("{:#}\n", json!({ "lockfileVersion": NEWEST_VERSION, "requires": true, "packages": packages }))
}
