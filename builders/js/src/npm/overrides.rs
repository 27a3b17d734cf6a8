//! package.json's `overrides`, which replace what dependencies ask for.

use nodejs_semver::Range;
use serde_json::Value;

use super::manifest::{Dependency, Manifest};

/// The sets of rules that apply to one package's dependencies, innermost last.
#[derive(Clone)]
pub struct Overrides<'p> {
    project: &'p Manifest,
    sets: Vec<&'p Value>,
}

impl<'p> Overrides<'p> {
    pub fn of(project: &'p Manifest) -> Self {
        Self { project, sets: vec![project.field("overrides")] }
    }

    /// Overrides the dependency if a rule matches, and returns the rules for its own dependencies.
    pub fn apply(&self, dependency: &mut Dependency) -> Self {
        let mut rules = self.sets.iter().rev().filter_map(|set| set.as_object()).flatten();
        let Some((_, rule)) = rules.find(|(key, _)| selects(key, dependency)) else { return self.clone() };
        if let Some(spec) = rule.as_str().or(rule["."].as_str()) {
            let referred = spec.strip_prefix('$').and_then(|name| {
                let fields = ["dependencies", "optionalDependencies", "devDependencies", "peerDependencies"];
                fields.iter().find_map(|field| self.project.field(field)[name].as_str())
            });
            dependency.spec = referred.unwrap_or(spec).into();
        }
        Self { project: self.project, sets: [&self.sets[..], &[rule]].concat() }
    }
}

/// A key is a name, or `name@range`.
fn selects(key: &str, dependency: &Dependency) -> bool {
    let Some(rest) = key.strip_prefix(&dependency.name) else { return false };
    let overlaps = |range| Some(Range::parse(range).ok()?.allows_any(&Range::parse(&dependency.spec).ok()?));
    rest.is_empty() || rest.strip_prefix('@').and_then(overlaps) == Some(true)
}
