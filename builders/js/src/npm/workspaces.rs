//! Finds the project's workspaces.

use glob::{MatchOptions, Pattern};
use walkdir::WalkDir;

use super::{
    Project,
    manifest::{Dependency, Manifest, Need},
    tree,
};

/// Returns each workspace's name and directory, ordered by directory.
pub fn directories(project: &Project<'_>) -> Vec<(String, String)> {
    let patterns = project.manifest.workspaces();
    if patterns.is_empty() {
        return Vec::new();
    }
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    let matches = |pattern: &str, directory: &str| {
        let pattern = tree::join("", pattern).and_then(|pattern| Pattern::new(&pattern).ok());
        pattern.is_some_and(|pattern| pattern.matches_with(directory, options))
    };
    let is_workspace = |directory: &str| {
        let is_excluded = |pattern: &str| matches(pattern, directory) || matches(pattern, &format!("{directory}/"));
        patterns.iter().any(|pattern| matches(pattern, directory))
            && !patterns.iter().filter_map(|pattern| pattern.strip_prefix('!')).any(is_excluded)
    };
    let entries = WalkDir::new(project.root).min_depth(1).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(|entry| entry.file_type().is_dir() && entry.file_name() != "node_modules");
    let workspace = |entry: walkdir::DirEntry| {
        let directory = entry.path().strip_prefix(project.root).ok()?.to_str().filter(|path| is_workspace(path))?;
        let manifest = Manifest::in_directory(entry.path())?;
        Some((manifest.text("name").or(entry.file_name().to_str())?.into(), directory.into()))
    };
    entries.flatten().filter_map(workspace).collect()
}

/// The workspaces, as dependencies on their directories.
pub fn as_dependencies(project: &Project<'_>) -> Vec<Dependency> {
    let dependency = |(name, directory)| Dependency { name, spec: format!("file:{directory}"), need: Need::Required };
    directories(project).into_iter().map(dependency).collect()
}
