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

/// Joins a path to a location. Returns `None` if the result is outside the package.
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

    /// Returns the location where Node would find `name` when the package at `from` imports it.
    pub fn find(&self, from: &str, name: &str) -> Option<String> {
        upwards(from).map(|directory| child(directory, name)).find(|location| self.0.contains_key(location))
    }

    /// Returns the package at a location, following a link.
    pub fn target(&self, location: &str) -> Option<&Manifest> {
        self.get(location).and_then(|manifest| manifest.link_target().map_or(Some(manifest), |target| self.get(target)))
    }

    /// Returns whether the tree depends on uploaded files other than package.json.
    pub fn has_local_packages(&self) -> bool {
        let is_local = |resolved: &str| !resolved.starts_with("http");
        self.0.iter().any(|(location, entry)| !location.is_empty() && entry.text("resolved").is_some_and(is_local))
    }
}
