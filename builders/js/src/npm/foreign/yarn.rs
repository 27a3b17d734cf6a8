//! yarn.lock: Yarn 1's own format, and the YAML of later versions. Both map what a package asks for to what it gets.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;

use super::{Lockfile, Package, Target, any_versions, from_yaml, split_name};
use crate::npm::{
    Project,
    integrity::Integrity,
    manifest::{Dependency, Manifest},
    tree, workspaces,
};

const METADATA: &str = "__metadata";
const SYSTEMS: [&str; 10] =
    ["aix", "android", "darwin", "freebsd", "linux", "linuxmusl", "netbsd", "openbsd", "sunos", "win32"];
const PROCESSORS: [&str; 9] = ["arm", "arm64", "ia32", "loong64", "mips64el", "ppc64", "riscv64", "s390x", "x64"];

pub struct YarnLock {
    /// By a list of descriptors, each `NAME@RANGE`.
    entries: BTreeMap<String, Locked>,
    /// The key in `entries` of each descriptor.
    keys: HashMap<String, String>,
    /// From package.json: each path of names, and the range that replaces the last one's.
    resolutions: Vec<(String, String)>,
    /// Their directories, by name.
    workspaces: HashMap<String, String>,
    is_classic: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Locked {
    version: String,
    /// Yarn 1's URL.
    resolved: Option<String>,
    integrity: Option<String>,
    /// A later version's `NAME@PROTOCOL:REFERENCE`.
    resolution: String,
    dependencies: BTreeMap<String, String>,
    optional_dependencies: BTreeMap<String, String>,
    peer_dependencies: BTreeMap<String, String>,
    dependencies_meta: BTreeMap<String, Meta>,
    /// Such as `os=linux & cpu=x64`.
    conditions: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Meta {
    optional: bool,
}

pub fn parse(text: &str, project: &Project<'_>) -> Result<YarnLock, String> {
    let is_classic = !text.lines().any(|line| line.starts_with(METADATA));
    let entries = if is_classic { parse_classic(text)? } else { from_yaml(text)? };
    let descriptors = |key: &String| {
        // A later version binds a relative path to its dependent, after `::`.
        let bare = |descriptor: &str| descriptor.trim_matches('"').split("::").next().unwrap_or_default().to_owned();
        key.split(", ").map(|descriptor| (bare(descriptor), key.clone())).collect::<Vec<_>>()
    };
    let resolutions = project.manifest.field("resolutions").as_object().into_iter().flatten();
    Ok(YarnLock {
        keys: entries.keys().flat_map(descriptors).collect(),
        entries,
        resolutions: resolutions.filter_map(|(path, range)| Some((path.clone(), range.as_str()?.into()))).collect(),
        workspaces: workspaces::directories(project).into_iter().collect(),
        is_classic,
    })
}

fn parse_classic(text: &str) -> Result<BTreeMap<String, Locked>, String> {
    let (mut entries, mut section) = (Vec::<(String, Locked)>::new(), "");
    for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty() && !line.starts_with('#')) {
        let (content, depth) = (line.trim(), (line.len() - line.trim_start().len()) / 2);
        let pair =
            content.split_once(' ').map(|(name, value)| (name.trim_matches('"'), value.trim_matches('"').to_owned()));
        match (depth, content.strip_suffix(':'), pair, entries.last_mut()) {
            (0, Some(key), ..) => entries.push((key.into(), Locked::default())),
            (1, Some(name), ..) => section = name,
            (1, _, Some((field, value)), Some((_, entry))) => match field {
                "version" => entry.version = value,
                "resolved" => entry.resolved = Some(value),
                "integrity" => entry.integrity = Some(value),
                _ => {}
            },
            (2, _, Some((name, range)), Some((_, entry))) => match section {
                "dependencies" => _ = entry.dependencies.insert(name.into(), range),
                "optionalDependencies" => _ = entry.optional_dependencies.insert(name.into(), range),
                _ => {}
            },
            _ => return Err(format!("its line {number} is not valid")),
        }
    }
    Ok(entries.into_iter().collect())
}

/// Yarn 1 does not record platforms. A binary for one has them in its name, as `@esbuild/linux-x64` does.
fn processors_in(name: &str) -> Vec<String> {
    let words = || name.split(['/', '-']);
    let names_system = words().any(|word| SYSTEMS.contains(&word));
    words().filter(|word| names_system && PROCESSORS.contains(word)).map(String::from).collect()
}

impl YarnLock {
    /// `dependent` is the name of the package that asks, and `directory` is where its relative paths start.
    fn target(&self, directory: &str, dependent: &str, name: &str, range: &str) -> Option<Target> {
        let replaces = |path: &str| {
            let path = path.trim_start_matches("**/");
            let (above, last) =
                path.strip_prefix(dependent).and_then(|rest| rest.split_once('/')).unwrap_or(("", path));
            let is_parent = above.is_empty() || above.starts_with('@');
            let is_range = |wanted: &str| wanted.trim_start_matches("npm:") == range.trim_start_matches("npm:");
            is_parent && (last == name || split_name(last).is_some_and(|(own, wanted)| own == name && is_range(wanted)))
        };
        // Yarn 1 locks a replaced range under its own descriptor too.
        let replacement = self
            .resolutions
            .iter()
            .filter(|(path, _)| !self.is_classic && replaces(path))
            .max_by_key(|(path, _)| path.len());
        let (directory, range) = replacement.map_or((directory, range), |(_, range)| ("", range));
        let found = [format!("{name}@{range}"), format!("{name}@npm:{range}")]
            .into_iter()
            .find_map(|wanted| self.keys.get(&wanted));
        let path = ["file:", "link:", "portal:"].iter().find_map(|protocol| range.strip_prefix(protocol));
        if let Some(path) = path.filter(|path| !path.ends_with("gz")) {
            return tree::join(directory, path).map(Target::Directory);
        }
        let in_workspace =
            found.and_then(|key| split_name(&self.entries[key].resolution)?.1.strip_prefix("workspace:"));
        match (found, in_workspace) {
            (_, Some(path)) => tree::join("", path).map(Target::Directory),
            (Some(key), _) => Some(Target::Package(key.clone())),
            // Yarn 1 leaves workspaces out of its lockfile.
            (None, _) => self.workspaces.get(name).cloned().map(Target::Directory),
        }
    }
}

impl Lockfile for YarnLock {
    fn target_of(&self, directory: &str, Dependency { name, spec, .. }: &Dependency) -> Option<Target> {
        let own = self.workspaces.iter().find(|(_, own)| *own == directory);
        self.target(directory, own.map_or("", |(name, _)| name), name, spec)
    }

    fn package(&self, id: &str) -> Result<Package, String> {
        let locked = &self.entries[id];
        let descriptor =
            if self.is_classic { id.split(", ").next().unwrap_or(id).trim_matches('"') } else { &locked.resolution };
        let (name, reference) = split_name(descriptor).ok_or_else(|| format!("{descriptor} names no package"))?;
        let name = reference.strip_prefix("npm:").and_then(split_name).map_or(name, |(aliased, _)| aliased);
        let (resolved, shasum) = match locked.resolved.as_deref() {
            Some(url) => {
                url.split_once('#').map_or((Some(url), None), |(url, hash)| (Some(url), Integrity::of_shasum(hash)))
            }
            // Yarn's own patches only suit a package to Plug'n'Play.
            None if reference.starts_with("npm:") || reference.contains("builtin<compat/") => (None, None),
            None if reference.starts_with("patch:") => {
                return Err(format!("it patches {name}, which a build cannot do"));
            }
            None => (reference.split('#').next().and_then(|path| path.split("::").next()), None),
        };
        // Yarn adds node-gyp to every package that has an addon, only to build it.
        let is_for_building = |name: &str, range: &str| name == "node-gyp" && range.ends_with("latest");
        let required: BTreeMap<_, _> =
            locked.dependencies.iter().filter(|(name, range)| !is_for_building(name, range)).collect();
        let is_optional = |name: &&String| locked.dependencies_meta.get(*name).is_some_and(|meta| meta.optional);
        let optional = locked.optional_dependencies.keys().chain(locked.dependencies.keys().filter(is_optional));
        let condition = |kind: &str| {
            let words = locked.conditions.split([' ', '(', ')']);
            words.filter_map(|word| word.strip_prefix(kind)).map(String::from).collect::<Vec<_>>()
        };
        let entry = Manifest::default()
            .with("name", name)
            .with("version", locked.version.as_str())
            .with("resolved", resolved)
            .with("integrity", locked.integrity.clone().or(shasum))
            .with("dependencies", any_versions(required.keys().copied()))
            .with("optionalDependencies", any_versions(optional))
            .with("peerDependencies", any_versions(locked.peer_dependencies.keys()))
            .with("os", condition("os="))
            .with("cpu", if self.is_classic { processors_in(name) } else { condition("cpu=") });
        let wanted = required.into_iter().chain(&locked.optional_dependencies);
        let targets = wanted.map(|(dependency, range)| match self.target("", name, dependency, range) {
            Some(target) => Ok((dependency.clone(), target)),
            None => Err(format!("it lacks {dependency}@{range}, which {name} asks for")),
        });
        Ok(Package { entry, targets: targets.collect::<Result<_, _>>()? })
    }

    fn knows_peers(&self) -> bool {
        !self.is_classic
    }
}
