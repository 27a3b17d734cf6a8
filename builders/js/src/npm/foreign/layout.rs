//! Gives each locked package a location. A package goes to the top of node_modules unless another version is in the way.
//! Where it is needed a second time it is linked, so it has one copy, as under pnpm.

use std::collections::{HashMap, HashSet, VecDeque};

use super::{Lockfile, Package, Target};
use crate::npm::{
    MANIFEST, Project,
    manifest::{Manifest, Need},
    spec::is_package_name,
    tree::{self, Tree},
    workspaces,
};

struct Layout<'l> {
    lockfile: &'l dyn Lockfile,
    peers: &'l Peers,
    tree: Tree,
    /// What is at each location.
    placed: HashMap<String, Target>,
    /// Where each package's first copy is.
    homes: HashMap<String, String>,
    /// The locations whose dependencies have yet to be placed.
    pending: VecDeque<(String, Vec<(String, Target)>)>,
}

/// The names of packages' peer dependencies, by their ids.
pub type Peers = HashMap<String, Vec<String>>;

/// `peers` adds to those that the lockfile records. Also returns a location of each package, by its id.
pub fn lay_out(
    project: &Project<'_>,
    lockfile: &dyn Lockfile,
    peers: &Peers,
) -> Result<(Tree, HashMap<String, String>), String> {
    let mut layout = Layout {
        lockfile,
        peers,
        tree: Tree::default(),
        placed: HashMap::new(),
        homes: HashMap::new(),
        pending: VecDeque::new(),
    };
    let mut own = targets_of(lockfile, "", &project.manifest)?;
    own.extend(
        workspaces::directories(project).into_iter().map(|(name, directory)| (name, Target::Directory(directory))),
    );
    layout.tree.insert(String::new(), project.manifest.clone());
    layout.pending.push_back((String::new(), own));
    while let Some((from, targets)) = layout.pending.pop_front() {
        for (name, target) in layout.peers_first(targets) {
            layout.place(project, &from, &name, target)?;
        }
    }
    Ok((layout.tree, layout.homes))
}

fn targets_of(lockfile: &dyn Lockfile, directory: &str, manifest: &Manifest) -> Result<Vec<(String, Target)>, String> {
    let mut targets = Vec::new();
    for dependency in manifest.dependencies() {
        match lockfile.target_of(directory, &dependency) {
            Some(target) => targets.push((dependency.name, target)),
            None if dependency.need != Need::Required => {}
            None => {
                let manifest = tree::join(directory, MANIFEST).unwrap_or_default();
                return Err(format!("it lacks {}@{}, which {manifest} asks for", dependency.name, dependency.spec));
            }
        }
    }
    Ok(targets)
}

pub fn peer_names(manifest: &Manifest) -> Vec<String> {
    let peers = manifest.dependencies().into_iter().filter(|one| matches!(one.need, Need::Peer | Need::OptionalPeer));
    peers.map(|one| one.name).collect()
}

impl Layout<'_> {
    /// The peers that the lockfile leaves to the package's dependent.
    fn peers_of(&self, target: &Target) -> Vec<String> {
        let Target::Package(id) = target else { return Vec::new() };
        let recorded = || self.lockfile.package(id).map(|package| peer_names(&package.entry)).unwrap_or_default();
        self.peers.get(id).cloned().unwrap_or_else(recorded)
    }

    /// Orders dependencies so that each comes after its peers, on whose places its own depends. A cycle keeps its order.
    fn peers_first(&self, targets: Vec<(String, Target)>) -> Vec<(String, Target)> {
        let mut waiting: Vec<_> = targets.into_iter().map(|target| (self.peers_of(&target.1), target)).collect();
        let mut ordered = Vec::new();
        loop {
            let names: HashSet<_> = waiting.iter().map(|(_, (name, _))| name.clone()).collect();
            let ready: Vec<_> =
                waiting.extract_if(.., |(peers, _)| !peers.iter().any(|peer| names.contains(peer))).collect();
            if ready.is_empty() {
                return ordered.into_iter().chain(waiting).map(|(_, target)| target).collect();
            }
            ordered.extend(ready);
        }
    }

    fn seen_from(&self, location: &str, name: &str) -> Option<&Target> {
        self.placed.get(&self.tree.find(location, name)?)
    }

    fn place(&mut self, project: &Project<'_>, from: &str, name: &str, target: Target) -> Result<(), String> {
        if !is_package_name(name) {
            return Err(format!("{name:?} is not a valid name for a package"));
        }
        let peers = self.peers_of(&target);
        let shares_peers =
            |other: &str| peers.iter().all(|peer| self.seen_from(other, peer) == self.seen_from(from, peer));
        let visible = self.tree.find(from, name);
        let is_met = |location: &String| self.placed.get(location) == Some(&target) && shares_peers(location);
        // At the top, a dependency of the project's own comes before a workspace of the same name.
        if visible.as_ref().is_some_and(|location| is_met(location) || *location == tree::child(from, name)) {
            return Ok(());
        }
        let can_hoist = visible.is_none() && shares_peers("");
        let location = tree::child(if can_hoist { "" } else { from }, name);
        let entry = match &target {
            Target::Directory(directory) => {
                self.add_directory(project, directory)?;
                Manifest::link_to(directory)
            }
            Target::Package(id) => {
                let Package { entry, targets } = self.lockfile.package(id)?;
                let is_this = |above: &&str| self.placed.get(*above) == Some(&target);
                // A package that is skipped for its platform would leave a link to nothing.
                let home = self
                    .homes
                    .get(id)
                    .map(String::as_str)
                    .filter(|home| shares_peers(home) && !entry.is_platform_specific());
                match home.or(tree::upwards(from).find(is_this)) {
                    Some(home) => Manifest::link_to(home),
                    None => {
                        self.homes.entry(id.clone()).or_insert(location.clone());
                        self.pending.push_back((location.clone(), targets));
                        entry.with("isExact", true)
                    }
                }
            }
        };
        self.tree.insert(location.clone(), entry);
        self.placed.insert(location, target);
        Ok(())
    }

    fn add_directory(&mut self, project: &Project<'_>, directory: &str) -> Result<(), String> {
        if self.tree.get(directory).is_none() {
            let manifest = Manifest::in_directory(&project.root.join(directory)).unwrap_or_default();
            self.pending.push_back((directory.into(), targets_of(self.lockfile, directory, &manifest)?));
            self.tree.insert(directory.into(), manifest.locked());
        }
        Ok(())
    }
}
