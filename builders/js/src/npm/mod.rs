//! Installing package.json's dependencies into node_modules, as `npm ci --omit=dev --ignore-scripts`
//! would. It also follows pnpm's and Yarn's lockfiles. With no lockfile, it makes one first.

mod cache;
mod foreign;
mod ignored;
mod install;
mod integrity;
mod lockfile;
mod manifest;
mod overrides;
mod plan;
mod registry;
mod resolve;
mod spec;
mod tarball;
mod tree;
mod workspaces;

use std::{fs, path::Path};

pub use install::Native;
use manifest::{Manifest, Need};
use registry::Registries;
use scission_builder_sdk::Build;
use scission_js_modules::decode_source;
use tree::Tree;

use crate::{
    problem::{Lines, Problem},
    transform::extended_packages,
};

const MANIFEST: &str = "package.json";
const LOCKFILE: &str = "package-lock.json";
/// In npm's order of precedence.
const LOCKFILES: [&str; 2] = ["npm-shrinkwrap.json", LOCKFILE];

/// The user's package, and where its dependencies come from.
pub struct Project<'b> {
    root: &'b Path,
    text: String,
    manifest: Manifest,
    registries: Registries,
}

/// Returns the packages that hold native code.
pub fn install(build: &Build) -> Result<Vec<Native>, Problem> {
    let Some(project) = Project::open(build) else { return Ok(Vec::new()) };
    ignored::in_manifest(MANIFEST, &project.manifest);
    if project.needs_nothing() {
        return Ok(Vec::new());
    }
    ignored::npmrc(project.root);
    if let Some(name) = LOCKFILES.into_iter().find(|name| project.root.join(name).is_file()) {
        ignored::other_overrides(MANIFEST, &project.manifest);
        let tree = lockfile::read(&project, name)?;
        return install::run(&project, &plan::make(&project, &tree, name)?);
    }
    if let Some(name) = foreign::find(&project)
        && let Some(natives) = foreign::follow(&project, name)?
    {
        return Ok(natives);
    }
    ignored::other_lockfiles(project.root);
    ignored::other_overrides(MANIFEST, &project.manifest);
    let key = project.resolution_key();
    let remembered = key.as_ref().and_then(|key| lockfile::parse(&cache::read(key)?).ok());
    let (mut tree, is_worth_keeping) = remembered.map_or_else(|| resolve::run(&project), |tree| Ok((tree, false)))?;
    tree.insert(String::new(), project.manifest.clone());
    let plan = plan::make(&project, &tree, LOCKFILE)?;
    let natives = install::run(&project, &plan)?;
    let record = lockfile::write(&tree, &plan);
    if let Some(key) = key.filter(|_| is_worth_keeping && !tree.has_local_packages()) {
        cache::write(&key, record.as_bytes());
    }
    fs::write(project.root.join(LOCKFILE), record)?;
    println!("The versions chosen are in the deployment package's {LOCKFILE}; upload your own to pin versions.");
    Ok(natives)
}

impl<'b> Project<'b> {
    fn open(build: &'b Build) -> Option<Self> {
        let text = decode_source(&fs::read(build.source.join(MANIFEST)).ok()?);
        // A syntax error is ignored here, and reported later with those of the other files.
        let mut manifest: Manifest = serde_json::from_str(&text).ok()?;
        if manifest.workspaces().is_empty() {
            manifest = manifest.with("workspaces", foreign::workspace_patterns(&build.source));
        }
        // Shared settings for TypeScript are a development dependency that the build itself reads.
        for name in extended_packages(&build.source) {
            let (spec, optional) =
                (manifest.field("devDependencies")[&name].clone(), manifest.field("optionalDependencies"));
            let mut optional = optional.as_object().cloned().unwrap_or_default();
            if spec.is_string() && manifest.field("dependencies")[&name].is_null() {
                optional.insert(name, spec);
                manifest = manifest.with("optionalDependencies", optional);
            }
        }
        Some(Self { root: &build.source, text, manifest, registries: Registries::of(build) })
    }

    fn has(&self, location: &str) -> bool {
        self.root.join(location).exists()
    }

    fn needs_nothing(&self) -> bool {
        let is_uploaded = |name: &str| self.has(&tree::child("", name));
        let has_uploads = self.has("node_modules");
        let is_met = |dependency: &manifest::Dependency| match dependency.need {
            Need::Required => is_uploaded(&dependency.name),
            Need::Optional | Need::Peer => has_uploads,
            Need::OptionalPeer => true,
        };
        self.manifest.dependencies().iter().all(is_met) && (has_uploads || self.manifest.workspaces().is_empty())
    }

    /// Returns the cache key of the resolution. It covers every input except what the registries have published since.
    fn resolution_key(&self) -> Option<String> {
        let inputs = (self.manifest.dependencies(), self.manifest.0.get("overrides"), self.manifest.workspaces());
        let inputs = format!("{inputs:?} {:?}", self.registries);
        (!self.has("node_modules")).then(|| cache::key("resolution", &inputs))
    }

    /// Returns a problem that points at the dependency in package.json where the chain starts.
    fn problem(&self, chain: &Chain, message: impl std::fmt::Display) -> Problem {
        let quoted = format!("\"{}\"", chain.first);
        let dependencies = self.text.find("ependencies\"").unwrap_or(0);
        let offset = self.text[dependencies..].find(&quoted).map(|offset| dependencies + offset);
        let place = offset.map_or((0, 0), |offset| Lines::new(&self.text).place(offset));
        Problem::at(MANIFEST, place, format!("{message}\nIt is needed by {}.", chain.dependents))
    }
}

/// The chain of dependents that leads from package.json to a package.
#[derive(Clone)]
struct Chain {
    /// The dependency in package.json where the chain starts.
    first: String,
    dependents: String,
}

impl Chain {
    /// Returns the chain for the dependency `name`. `above` is its dependent's chain and label, or `None` for the
    /// project.
    fn below(above: Option<(&Self, &str)>, name: &str) -> Self {
        match above {
            Some((chain, label)) => {
                Self { first: chain.first.clone(), dependents: format!("{label}, for {}", chain.dependents) }
            }
            None => Self { first: name.into(), dependents: MANIFEST.into() },
        }
    }
}

/// Returns the name that messages use for the package at a location.
fn label(tree: &Tree, location: &str) -> String {
    let manifest = tree.get(location);
    let name = manifest.and_then(|manifest| manifest.text("name")).unwrap_or(tree::name_at(location));
    manifest.and_then(|manifest| manifest.text("version")).map_or(name.into(), |version| format!("{name}@{version}"))
}
