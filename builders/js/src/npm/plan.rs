//! Decides which of a tree's packages to install, and records why. Development dependencies are left out.

use std::collections::{HashSet, VecDeque};

use scission_js_modules::addons;

use super::{
    Chain, MANIFEST, Project, label,
    manifest::{Dependency, Manifest, Need},
    spec::{Spec, is_package_name},
    tree::{self, Tree},
    workspaces,
};
use crate::problem::Problem;

pub struct Step<'t> {
    pub location: String,
    pub entry: &'t Manifest,
    pub label: String,
    pub chain: Chain,
    /// The location of a package that needs it.
    pub dependent: String,
    pub is_optional: bool,
}

impl Step<'_> {
    pub fn is_skipped(&self) -> bool {
        self.is_optional && self.entry.is_platform_specific()
    }

    /// Returns false for what an addon needs only for its binary, if that has a built-in replacement.
    pub fn uses(&self, dependency: &Dependency) -> bool {
        let name = self.entry.text("name").unwrap_or(tree::name_at(&self.location));
        !addons::is_for_binary(&dependency.name)
            || self.entry.text("version").and_then(|version| addons::built_in(name, version)).is_none()
    }
}

pub fn make<'t>(project: &Project<'_>, tree: &'t Tree, lockfile: &str) -> Result<Vec<Step<'t>>, Problem> {
    let outdated = |why: String| format!("{why}; run `npm install` and upload the new {lockfile}, or leave it out");
    let own = [workspaces::as_dependencies(project), project.manifest.dependencies()].concat();
    let edge = |dependency: Dependency| (String::new(), Chain::below(None, &dependency.name), dependency);
    let (mut edges, mut optional_edges): (VecDeque<_>, _) = (own.into_iter().map(edge).collect(), VecDeque::new());
    let (mut steps, mut seen, mut is_optional) = (Vec::new(), HashSet::new(), false);
    loop {
        // Required packages are all visited first, so any package reached later is optional.
        is_optional |= edges.is_empty();
        let Some((from, chain, dependency)) = edges.pop_front().or_else(|| optional_edges.pop_front()) else {
            return Ok(steps);
        };
        let Dependency { name, spec, need } = &dependency;
        let found = tree.find(&from, name).and_then(|location| Some((tree.get(&location)?, location)));
        let is_dispensable = matches!(need, Need::Optional | Need::OptionalPeer)
            || found.as_ref().is_some_and(|(entry, _)| is_only_optional(entry));
        if is_dispensable && !is_optional {
            optional_edges.push_back((from, chain, dependency));
            continue;
        }
        let (mut entry, mut location) = match found {
            Some((entry, _)) if *need == Need::OptionalPeer && *entry.field("dev") == true => continue,
            Some(found) if is_package_name(name) => found,
            _ if *need != Need::Required || is_optional || project.has(&tree::child("", name)) => continue,
            _ if !from.is_empty() && tree.get(&from).is_some_and(|dependent| dependent.bundles(name)) => continue,
            _ => return Err(project.problem(&chain, outdated(format!("{lockfile} does not have {name}")))),
        };
        let is_met = |spec: Spec| {
            entry.link_target().is_some() || entry.is_exact() || project.has(&location) || spec.is_met_by(name, entry)
        };
        // An override may replace any requirement except the project's own.
        let is_binding = from.is_empty()
            || is_users(&from) && *need == Need::Required && project.manifest.field("overrides").is_null();
        if is_binding && !Spec::parse(name, spec, &from).map(is_met).unwrap_or(true) {
            let why = format!("{MANIFEST} asks for {name}@{spec}, and {lockfile} has {}", label(tree, &location));
            return Err(project.problem(&chain, outdated(why)));
        }
        while seen.insert(location.clone()) {
            let (label, dependent) = (label(tree, &location), from.clone());
            let step = Step { location: location.clone(), entry, label, chain: chain.clone(), dependent, is_optional };
            // A directory of the user's may have changed since the lockfile was made.
            let present = is_users(&location).then(|| Manifest::in_directory(&project.root.join(&location))).flatten();
            let dependencies = present.as_ref().unwrap_or(entry).dependencies();
            for dependency in dependencies.into_iter().filter(|one| !step.is_skipped() && step.uses(one)) {
                let chain = Chain::below(Some((&chain, &step.label)), &dependency.name);
                edges.push_back((location.clone(), chain, dependency));
            }
            steps.push(step);
            let Some(target) = entry.link_target() else { break };
            let inside =
                tree::join("", target).filter(|target| tree::name_at(target) != *target || project.has(target));
            let Some(target) = inside else {
                return Err(
                    project.problem(&chain, format!("{name} is {target}, which is not in the package; upload it too"))
                );
            };
            let Some(linked) = tree.get(&target).filter(|_| !target.is_empty()) else { break };
            (entry, location) = (linked, target);
        }
    }
}

fn is_users(location: &str) -> bool {
    tree::name_at(location) == location
}

/// Version 1 lockfiles mark the package itself as optional, not the dependency on it.
fn is_only_optional(entry: &Manifest) -> bool {
    *entry.field("optional") == true
}
