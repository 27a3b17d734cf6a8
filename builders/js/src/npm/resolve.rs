//! Choosing versions, and where each goes. A package goes to the top of node_modules unless another
//! version is in the way; then it goes inside the package that needs it. The tree is made a level
//! at a time, so each level's listings download together, and the result never depends on timing.

use std::{collections::HashMap, fs};

use nodejs_semver::Range;
use scission_downloads::Fault;

use super::{
    Chain, Project, label,
    manifest::{Dependency, Manifest, Need},
    overrides::Overrides,
    registry::{Listing, entry_for},
    spec::{Spec, Wanted},
    tarball,
    tree::{self, Tree},
    workspaces,
};
use crate::problem::Problem;

/// One package's dependency on another.
struct Edge<'p> {
    from: String,
    /// The location of the package that depends on `from`.
    host: String,
    dependency: Dependency,
    chain: Chain,
    overrides: Overrides<'p>,
    /// Whether this dependency, or one that leads to it, is optional.
    may_fail: bool,
}

struct Resolver<'p> {
    project: &'p Project<'p>,
    tree: Tree,
    listings: HashMap<String, Result<Listing, Fault>>,
    next_level: Vec<Edge<'p>>,
}

/// Also returns whether the tree is complete: not if an optional package was skipped for a fault that may pass.
pub fn run(project: &Project<'_>) -> Result<(Tree, bool), Problem> {
    let mut resolver = Resolver { project, tree: uploaded(project), listings: HashMap::new(), next_level: Vec::new() };
    resolver.tree.insert(String::new(), project.manifest.clone());
    for dependency in workspaces::as_dependencies(project).into_iter().chain(project.manifest.dependencies()) {
        let mut overridden = dependency.clone();
        resolver.next_level.push(Edge {
            from: String::new(),
            host: String::new(),
            chain: Chain::below(None, &dependency.name),
            overrides: Overrides::of(&project.manifest).apply(&mut overridden),
            may_fail: dependency.need == Need::Optional,
            dependency,
        });
    }
    let mut is_complete = true;
    while !resolver.next_level.is_empty() {
        let mut level = std::mem::take(&mut resolver.next_level);
        resolver.fetch_listings(&level);
        // Where a package goes depends on where its peers are.
        level.sort_by_cached_key(|edge| resolver.may_have_peers(edge));
        for edge in &level {
            match resolver.meet(edge, &level) {
                Ok(()) => {}
                Err(fault) if edge.may_fail => {
                    println!("Skipped an optional dependency: {}", fault.message);
                    is_complete &= fault.is_missing;
                }
                Err(fault) => return Err(project.problem(&edge.chain, fault.message)),
            }
        }
    }
    Ok((resolver.tree, is_complete))
}

/// Returns the packages that were uploaded in node_modules. They are never replaced.
fn uploaded(project: &Project<'_>) -> Tree {
    let names_in = |directory: String| {
        let entries = fs::read_dir(project.root.join(&directory)).into_iter().flatten().flatten();
        entries.map(move |entry| format!("{directory}/{}", entry.file_name().to_string_lossy())).collect::<Vec<_>>()
    };
    let locations = names_in("node_modules".into()).into_iter();
    let locations =
        locations.flat_map(|location| if location.contains('@') { names_in(location) } else { vec![location] });
    let entry = |location: String| {
        let version = Manifest::in_directory(&project.root.join(&location)).map(|own| own.field("version").clone());
        (location, Manifest::default().with("version", version))
    };
    Tree(locations.map(entry).collect())
}

impl<'p> Resolver<'p> {
    fn spec(edge: &Edge<'_>) -> Result<Spec, String> {
        Spec::parse(&edge.dependency.name, &edge.dependency.spec, &edge.from)
    }

    fn is_met(&self, from: &str, name: &str, spec: &Spec) -> bool {
        let Some(location) = self.tree.find(from, name) else { return false };
        // A workspace or an uploaded package is the user's own choice, so it is kept.
        match (spec, self.tree.get(&location).and_then(|entry| entry.text("resolved"))) {
            _ if from.is_empty() => true,
            (Spec::Local(path), source) => source.is_some_and(|source| source.trim_start_matches("file:") == path),
            _ => self.tree.target(&location).is_some_and(|installed| spec.is_met_by(name, installed)),
        }
    }

    fn fetch_listings(&mut self, level: &[Edge<'_>]) {
        let workspaces = workspaces::as_dependencies(self.project);
        let is_workspace = |edge: &Edge<'_>| workspaces.iter().any(|workspace| workspace.name == edge.dependency.name);
        let wanted = level.iter().filter(|edge| edge.dependency.need != Need::OptionalPeer && !is_workspace(edge));
        let packages = wanted.filter_map(|edge| match Self::spec(edge).ok()? {
            spec if self.is_met(&edge.from, &edge.dependency.name, &spec) => None,
            Spec::Registry { package, .. } => Some(package),
            Spec::Local(_) => None,
        });
        self.fetch(packages.collect());
    }

    fn fetch(&mut self, mut packages: Vec<String>) {
        packages.sort();
        packages.dedup();
        packages.retain(|package| !self.listings.contains_key(package));
        let request = |package: String| Some((self.project.registries.listing(&package).ok()?, package));
        let requests = packages.into_iter().filter_map(request).map(|(request, package)| (package, request)).collect();
        let Ok(()) = scission_downloads::all::<_, std::convert::Infallible>(requests, |package, result| {
            let garbled = |error| Fault {
                is_missing: false,
                message: format!("the registry's listing is not in npm's JSON format ({error})"),
            };
            self.listings.insert(package, result.and_then(|bytes| serde_json::from_slice(&bytes).map_err(garbled)));
            Ok(())
        });
    }

    fn pick(&self, edge: &Edge<'_>, package: &str, wanted: &Wanted) -> Result<Manifest, Fault> {
        let registry = self.project.registries.url_for(package)?;
        match self.listings.get(package) {
            Some(Ok(listing)) => listing.pick(wanted).ok_or_else(|| {
                format!("{package} has no version that matches {}; {}", edge.dependency.spec, listing.summary()).into()
            }),
            Some(Err(Fault { is_missing: false, message })) => {
                Err(Fault { is_missing: false, message: format!("cannot look up {package}: {message}") })
            }
            _ => Err(format!("there is no package {package} in {registry}; check its spelling").into()),
        }
    }

    fn may_have_peers(&self, edge: &Edge<'_>) -> bool {
        let Ok(Spec::Registry { package, wanted }) = Self::spec(edge) else { return false };
        self.pick(edge, &package, &wanted).is_ok_and(|manifest| peers(&manifest).next().is_some())
    }

    fn meet(&mut self, edge: &Edge<'p>, level: &[Edge<'_>]) -> Result<(), Fault> {
        let Dependency { name, spec: text, need } = &edge.dependency;
        let visible = self.tree.find(&edge.from, name);
        if *need == Need::OptionalPeer && visible.is_none() {
            return Ok(());
        }
        let spec = Self::spec(edge)?;
        if self.is_met(&edge.from, name, &spec) {
            return Ok(());
        }
        let host = self.tree.get(&edge.host).map(Manifest::dependencies).unwrap_or_default();
        let is_hosts_choice = host.iter().any(|own| own.name == *name);
        match (need, &visible) {
            // A peer dependency must be shared, so a second copy would be worse than the wrong version.
            (Need::Peer | Need::OptionalPeer, Some(visible)) if is_hosts_choice => {
                let [from, found] = [&edge.from, visible].map(|location| label(&self.tree, location));
                let message = format!("{from} asks for {name}@{text} as a peer, and gets {found}");
                self.project.problem(&Chain { dependents: from, ..edge.chain.clone() }, message).report_warning();
                return Ok(());
            }
            (Need::OptionalPeer, _) => return Ok(()),
            _ => {}
        }
        let entry = match spec {
            Spec::Local(path) => self.local(edge, &path)?,
            // A package of the same name in the registry would be a stranger's.
            Spec::Registry { .. } if text.trim().starts_with("workspace:") => {
                return Err(format!("{name} is {text}, but it is not among package.json's workspaces").into());
            }
            Spec::Registry { package, wanted } => {
                self.fetch(vec![package.clone()]);
                let shared =
                    shared_range(edge, level).and_then(|range| self.pick(edge, &package, &Wanted::Range(range)).ok());
                entry_for(name, &package, &shared.map_or_else(|| self.pick(edge, &package, &wanted), Ok)?)
            }
        };
        let can_hoist = visible.is_none() && self.shares_peers_with_top(&edge.from, &entry);
        self.place(edge, tree::child(if can_hoist { "" } else { &edge.from }, name), entry);
        Ok(())
    }

    fn shares_peers_with_top(&self, from: &str, entry: &Manifest) -> bool {
        let own = self.tree.get(from).filter(|_| !from.is_empty()).map(Manifest::dependencies).unwrap_or_default();
        // A dependency that `from` does not have yet may end up nested inside it.
        let is_coming = |name: &str| {
            let is_unmet = |spec| self.tree.find(from, name).is_some() && !self.is_met(from, name, &spec);
            own.iter().any(|own| own.name == name && Spec::parse(name, &own.spec, from).is_ok_and(is_unmet))
        };
        peers(entry)
            .all(|peer| self.tree.find(from, &peer.name) == self.tree.find("", &peer.name) && !is_coming(&peer.name))
    }

    fn local(&mut self, edge: &Edge<'p>, path: &str) -> Result<Manifest, String> {
        let (Dependency { name, spec, .. }, file) = (&edge.dependency, self.project.root.join(path));
        if file.is_dir() {
            if self.tree.get(path).is_none() {
                self.place(edge, path.into(), Manifest::in_directory(&file).unwrap_or_default().locked());
            }
            return Ok(Manifest::link_to(path));
        }
        let bytes =
            fs::read(file).map_err(|_| format!("{name} is {spec}, which is not in the package; upload it too"))?;
        let manifest =
            tarball::manifest(&bytes).ok_or_else(|| format!("{name} is {spec}, which is not a package's tarball"))?;
        Ok(manifest.locked().with("resolved", format!("file:{path}")))
    }

    fn place(&mut self, edge: &Edge<'p>, location: String, entry: Manifest) {
        // Versions that depend on each other in a cycle would nest forever.
        let is_twin = |above: &&str| {
            let is_same =
                |other: &Manifest| ["name", "version"].iter().all(|field| other.field(field) == entry.field(field));
            tree::name_at(above) == tree::name_at(&location) && self.tree.get(above).is_some_and(is_same)
        };
        let twin = tree::upwards(&location).skip(1).find(is_twin).map(Manifest::link_to);
        if let Some(twin) = twin {
            return self.tree.insert(location, twin);
        }
        let mut dependencies = entry.dependencies();
        let is_skipped = edge.may_fail && entry.is_platform_specific();
        dependencies.retain(|dependency| !is_skipped && !entry.bundles(&dependency.name));
        self.tree.insert(location.clone(), entry);
        let label = label(&self.tree, &location);
        for mut dependency in dependencies {
            self.next_level.push(Edge {
                from: location.clone(),
                host: edge.from.clone(),
                chain: Chain::below(Some((&edge.chain, &label)), &dependency.name),
                overrides: edge.overrides.apply(&mut dependency),
                may_fail: edge.may_fail || dependency.need == Need::Optional,
                dependency,
            });
        }
    }
}

/// Returns the range that satisfies every package that has the same host and this peer dependency.
fn shared_range(edge: &Edge<'_>, level: &[Edge<'_>]) -> Option<Range> {
    let is_alike = |other: &&Edge<'_>| {
        [edge, other].iter().all(|one| one.dependency.need == Need::Peer)
            && (&other.host, &other.dependency.name) == (&edge.host, &edge.dependency.name)
    };
    let mut ranges = level.iter().filter(is_alike).map(|other| Range::parse(&other.dependency.spec).ok());
    let first = ranges.next()??;
    ranges.try_fold(first, |all, range| all.intersect(&range?))
}

fn peers(manifest: &Manifest) -> impl Iterator<Item = Dependency> {
    manifest.dependencies().into_iter().filter(|dependency| matches!(dependency.need, Need::Peer | Need::OptionalPeer))
}
