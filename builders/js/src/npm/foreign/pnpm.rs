//! pnpm-lock.yaml, in the versions 6 and 9 that pnpm 8 and later write, and pnpm-workspace.yaml.

use std::{collections::BTreeMap, fs, path::Path};

use scission_js_modules::decode_source;
use serde::{Deserialize, de::IgnoredAny};

use super::{Lockfile, Package, Target, any_versions, from_yaml, split_name};
use crate::npm::{
    ignored,
    manifest::{Dependency, Manifest, Need},
    tree,
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PnpmLock {
    importers: BTreeMap<String, Importer>,
    packages: BTreeMap<String, Locked>,
    /// Version 9 keeps dependencies here, once for each set of peers that a package is given.
    snapshots: BTreeMap<String, Locked>,
    overrides: BTreeMap<String, String>,
    patched_dependencies: BTreeMap<String, IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Importer {
    dependencies: BTreeMap<String, Chosen>,
    optional_dependencies: BTreeMap<String, Chosen>,
    dev_dependencies: BTreeMap<String, Chosen>,
}

#[derive(Deserialize)]
struct Chosen {
    specifier: String,
    version: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Locked {
    resolution: Resolution,
    /// These two are given only if the id does not hold them.
    name: Option<String>,
    version: Option<String>,
    dependencies: BTreeMap<String, String>,
    optional_dependencies: BTreeMap<String, String>,
    os: Vec<String>,
    cpu: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Resolution {
    integrity: Option<String>,
    tarball: Option<String>,
    directory: Option<String>,
    repo: Option<String>,
}

pub fn parse(text: &str) -> Result<PnpmLock, String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Stamp {
        lockfile_version: String,
    }

    let Stamp { lockfile_version: version } = from_yaml(text)?;
    if !matches!(version.split('.').next(), Some("6" | "9")) {
        return Err(format!("it has lockfileVersion {version}, but this release reads 6 and 9"));
    }
    let mut lockfile: PnpmLock = from_yaml(text)?;
    // Without workspaces, version 6 has the project's dependencies at its top.
    if lockfile.importers.is_empty() {
        lockfile.importers.insert(".".into(), from_yaml(text)?);
    }
    for package in lockfile.patched_dependencies.keys() {
        ignored::patch(super::PNPM, package);
    }
    Ok(lockfile)
}

pub fn workspace_patterns(root: &Path) -> Option<Vec<String>> {
    #[derive(Deserialize)]
    struct Workspace {
        packages: Vec<String>,
    }

    let text = decode_source(&fs::read(root.join("pnpm-workspace.yaml")).ok()?);
    from_yaml(&text).ok().map(|Workspace { packages }| packages)
}

impl PnpmLock {
    /// `version` is a version with its peers, another package's id for an alias, or a link that starts at `directory`.
    fn target(&self, directory: &str, name: &str, version: &str) -> Option<Target> {
        if let Some(path) = version.strip_prefix("link:") {
            return tree::join(directory, path).map(Target::Directory);
        }
        let ids = [format!("{name}@{version}"), format!("/{name}@{version}"), version.into()];
        let id = ids.into_iter().find(|id| self.snapshots.contains_key(id) || self.packages.contains_key(id))?;
        let directory = self.locked(&id)?.0.resolution.directory.as_ref();
        directory.map_or(Some(Target::Package(id)), |directory| tree::join("", directory).map(Target::Directory))
    }

    /// Returns what is locked of a package's source, and of its dependencies.
    fn locked(&self, id: &str) -> Option<(&Locked, &Locked)> {
        let source = self.packages.get(id).or_else(|| self.packages.get(id.split('(').next()?))?;
        Some((source, self.snapshots.get(id).unwrap_or(source)))
    }
}

impl Lockfile for PnpmLock {
    fn target_of(&self, directory: &str, Dependency { name, spec, need }: &Dependency) -> Option<Target> {
        let Some(importer) = self.importers.get(if directory.is_empty() { "." } else { directory }) else {
            // The directory is a `file:` dependency, which pnpm locks as a package.
            let is_this = |id: &&String| {
                self.locked(id).is_some_and(|(source, _)| source.resolution.directory.as_deref() == Some(directory))
            };
            let (_, needs) = self.locked(self.snapshots.keys().chain(self.packages.keys()).find(is_this)?)?;
            return self.target("", name, needs.dependencies.get(name).or(needs.optional_dependencies.get(name))?);
        };
        let lists = [&importer.dependencies, &importer.optional_dependencies, &importer.dev_dependencies];
        let chosen = lists.into_iter().find_map(|list| list.get(name))?;
        // A peer may be met by a development dependency, which has a range of its own.
        let is_current = chosen.specifier == *spec
            || *need != Need::Required
            || self.overrides.values().any(|replacement| *replacement == chosen.specifier);
        self.target(directory, name, &chosen.version).filter(|_| is_current)
    }

    fn package(&self, id: &str) -> Result<Package, String> {
        let incomplete = || format!("it does not describe {id}");
        let (source, needs) = self.locked(id).ok_or_else(incomplete)?;
        let named = id.trim_start_matches('/').split('(').next().and_then(split_name);
        let Resolution { integrity, tarball, repo, .. } = &source.resolution;
        let entry = Manifest::default()
            .with("name", source.name.as_deref().or(named.map(|(name, _)| name)))
            .with("version", source.version.as_deref().or(named.map(|(_, version)| version)))
            .with("resolved", tarball.clone().or(repo.as_ref().map(|repo| format!("git+{repo}"))))
            .with("integrity", integrity.clone())
            .with("dependencies", any_versions(needs.dependencies.keys()))
            .with("optionalDependencies", any_versions(needs.optional_dependencies.keys()))
            .with("os", source.os.clone())
            .with("cpu", source.cpu.clone());
        let target = |(name, version): (&String, &String)| Some((name.clone(), self.target("", name, version)?));
        let targets = needs.dependencies.iter().chain(&needs.optional_dependencies).map(target);
        Ok(Package { entry, targets: targets.collect::<Option<_>>().ok_or_else(incomplete)? })
    }

    /// Each package's peers are among its locked dependencies.
    fn knows_peers(&self) -> bool {
        true
    }
}
