//! npm registries: which one has a package, what versions it lists, and where their tarballs are.

use std::collections::HashMap;

use nodejs_semver::Version;
use scission_builder_sdk::{Build, Registry};
use scission_downloads::{Check, Request};
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use super::{integrity::Integrity, manifest::Manifest, spec::Wanted};

/// Asks for the abbreviated listing, which has only the fields that installing needs.
const LISTING: &str = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8, */*";

#[derive(Debug)]
pub struct Registries(Vec<Registry>);

impl Registries {
    pub fn of(build: &Build) -> Self {
        Self(build.registries.iter().filter(|registry| registry.kind == "npm").cloned().collect())
    }

    /// Returns the registry for a package. A scope with its own registry never falls back to the general one.
    pub fn url_for(&self, package: &str) -> Result<&str, String> {
        let scope = package.strip_prefix('@').and_then(|scoped| scoped.split('/').next());
        let with = |scope| {
            self.0.iter().find(|registry| registry.scope.as_deref().map(|own| own.trim_start_matches('@')) == scope)
        };
        let registry = with(scope).or_else(|| with(None)).ok_or_else(|| {
            format!("there is no registry to get {package} from; upload node_modules, or ask the operator for --registry npm=URL")
        })?;
        Ok(&registry.url)
    }

    pub fn listing(&self, package: &str) -> Result<Request, String> {
        let url = format!("{}{}", self.url_for(package)?, package.replace('/', "%2f"));
        Ok(Request { urls: vec![url], accept: LISTING, referer: None, is_compressible: true, check: None })
    }

    /// Returns the request for a package's tarball. The recorded URL may not be reachable: a lockfile names its
    /// author's registry, and a mirror's listing may name the original.
    pub fn tarball(&self, package: &str, entry: &Manifest) -> Result<(Request, Option<Integrity>), String> {
        let (registry, version) = (self.url_for(package)?, entry.text("version").unwrap_or_default());
        let path = format!("{package}/-/{}-{version}.tgz", package.rsplit('/').next().unwrap_or(package));
        let usual = format!("{registry}{path}");
        // GitLab keeps tarballs on the registry's host, but under other names.
        let is_beside = |given: &str| given.split('/').nth(2) == registry.split('/').nth(2) && !given.ends_with(&path);
        let urls = match entry.text("resolved") {
            Some(given) if given.starts_with(registry) => vec![given.into()],
            Some(given) if given.starts_with("http") && (is_beside(given) || !given.contains("/-/")) => {
                vec![given.into(), usual]
            }
            Some(given) if given.starts_with("http") => vec![usual, given.into()],
            Some(given) => {
                return Err(format!(
                    "{package} is {given}, but builds reach only npm registries; give a version, or upload the package and name it with file:"
                ));
            }
            None => vec![usual],
        };
        let integrity = entry.text("integrity").map(Integrity::parse).transpose();
        let integrity = integrity.map_err(|why| format!("{package}@{version}: {why}"))?;
        let check = integrity.clone().map(|integrity| Box::new(move |bytes: &[u8]| integrity.check(bytes)) as Check);
        let referer = self.listing(package)?.urls.pop();
        // If the host has to read the listing, it does so with this request's `Accept`.
        Ok((Request { urls, accept: LISTING, referer, is_compressible: false, check }, integrity))
    }
}

/// A listing can have thousands of versions, so only those that are looked at are parsed.
#[derive(Deserialize)]
pub struct Listing {
    #[serde(default, rename = "dist-tags")]
    tags: Value,
    #[serde(default)]
    versions: HashMap<String, Box<RawValue>>,
}

impl Listing {
    fn manifest(&self, version: &str) -> Option<Manifest> {
        let manifest: Manifest = serde_json::from_str(self.versions.get(version)?.get()).ok()?;
        Some(manifest.with("version", version))
    }

    /// Picks a version as npm does: `latest` if it matches, else the highest match, with deprecated versions last.
    pub fn pick(&self, wanted: &Wanted) -> Option<Manifest> {
        let latest = self.tags["latest"].as_str();
        let will_do = |version: &Version, text: &str| match wanted {
            Wanted::Range(range) => range.satisfies(version),
            _ => !version.is_prerelease() || Some(text) == latest,
        };
        if let Wanted::Tag(tag) = wanted {
            return self.manifest(self.tags[tag].as_str()?);
        }
        let versions = self.versions.keys().filter_map(|text| Some((text.parse().ok()?, text.as_str())));
        let mut versions: Vec<(Version, &str)> = versions.filter(|(version, text)| will_do(version, text)).collect();
        versions.sort_by_cached_key(|(version, text)| (Some(*text) == latest, version.clone()));
        let best_first = || versions.iter().rev().filter_map(|(_, text)| self.manifest(text));
        let is_current = |manifest: &Manifest| manifest.text("deprecated").is_none_or(str::is_empty);
        best_first().find(is_current).or_else(|| best_first().next())
    }

    /// Describes the available versions, for an error message.
    pub fn summary(&self) -> String {
        match self.tags["latest"].as_str() {
            Some(latest) if !self.versions.is_empty() => format!("the latest is {latest}"),
            _ => format!("the registry lists {} versions", self.versions.len()),
        }
    }
}

/// The lockfile's entry for a version that a listing gave, installed under `name`.
pub fn entry_for(name: &str, package: &str, manifest: &Manifest) -> Manifest {
    let dist = manifest.field("dist");
    let integrity =
        dist["integrity"].as_str().map(String::from).or_else(|| Integrity::of_shasum(dist["shasum"].as_str()?));
    let tarball = dist["tarball"].as_str().filter(|url| url.starts_with("http"));
    manifest
        .locked()
        .with("name", (name != package).then_some(package))
        .with("resolved", tarball)
        .with("integrity", integrity)
}
