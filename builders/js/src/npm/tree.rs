//! Packages by location, as a lockfile has them. A location is a path inside the uploaded package,
//! such as `node_modules/a/node_modules/b`; the project's own is empty.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::manifest::Manifest;

#[derive(Default, Serialize, Deserialize)]
pub struct Tree(pub BTreeMap<String, Manifest>);

pub fn child(location: &str, name: &str) -> String {
    format!("{location}{}node_modules/{name}", if location.is_empty() { "" } else { "/" })
}

pub fn name_at(location: &str) -> &str {
    location.rsplit_once("node_modules/").map_or(location, |(_, name)| name)
}

/// The location itself, each directory above it, and the project.
pub fn upwards(location: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(location), |path| {
        (!path.is_empty()).then(|| path.rsplit_once('/').map_or("", |(parent, _)| parent))
    })
}

/// Returns nothing for a path that leaves the package.
pub fn join(location: &str, path: &str) -> Option<String> {
    if path.starts_with(['/', '~']) || path.contains(':') {
        return None;
    }
    let mut segments = Vec::new();
    for segment in location.split('/').chain(path.split(['/', '\\'])) {
        match segment {
            "" | "." => {}
            ".." => _ = segments.pop()?,
            _ => segments.push(segment),
        }
    }
    Some(segments.join("/"))
}

impl Tree {
    pub fn get(&self, location: &str) -> Option<&Manifest> {
        self.0.get(location)
    }

    pub fn insert(&mut self, location: String, manifest: Manifest) {
        self.0.insert(location, manifest);
    }

    /// The location at which Node would find a name, from a package.
    pub fn find(&self, from: &str, name: &str) -> Option<String> {
        upwards(from).map(|directory| child(directory, name)).find(|location| self.0.contains_key(location))
    }

    /// What is at a location, through a link.
    pub fn target(&self, location: &str) -> Option<&Manifest> {
        self.get(location).and_then(|manifest| manifest.link_target().map_or(Some(manifest), |target| self.get(target)))
    }

    /// Whether it depends on files of the user's, besides package.json.
    pub fn has_local_packages(&self) -> bool {
        let is_local = |resolved: &str| !resolved.starts_with("http");
        self.0.iter().any(|(location, entry)| !location.is_empty() && entry.text("resolved").is_some_and(is_local))
    }
}
