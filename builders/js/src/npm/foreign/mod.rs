//! The lockfiles of pnpm and Yarn. They give a graph of packages and no locations, so the graph is laid out here as npm
//! would, in a tree in which every package finds exactly the versions that were locked for it.

mod layout;
mod pnpm;
mod yarn;

use std::fs;

use scission_js_modules::decode_source;
use serde::de::DeserializeOwned;

use self::layout::Peers;
pub use self::pnpm::workspace_patterns;
use super::{
    Native, Project, ignored, install,
    manifest::{Dependency, Manifest},
    plan,
};
use crate::problem::Problem;

const PNPM: &str = "pnpm-lock.yaml";
const YARN: &str = "yarn.lock";
/// Enough for some 50,000 packages.
const MAX_YAML_NODES: usize = 2_000_000;

/// What a dependency is locked to.
#[derive(Clone, PartialEq)]
enum Target {
    /// A package, by the lockfile's own id for it.
    Package(String),
    /// A directory of the user's.
    Directory(String),
}

struct Package {
    /// Its entry in the tree. The names of its dependencies are there, and `targets` has what they are locked to.
    entry: Manifest,
    targets: Vec<(String, Target)>,
}

trait Lockfile {
    /// What a dependency of one of the user's directories is locked to. Returns `None` if the lockfile does not have it.
    fn target_of(&self, directory: &str, dependency: &Dependency) -> Option<Target>;

    fn package(&self, id: &str) -> Result<Package, String>;

    /// Whether the lockfile says which packages have peer dependencies.
    fn knows_peers(&self) -> bool;
}

/// Returns the name of the project's lockfile. If it has both, `packageManager` decides.
pub fn find(project: &Project<'_>) -> Option<&'static str> {
    let prefers_yarn = project.manifest.text("packageManager").is_some_and(|manager| manager.starts_with("yarn"));
    (if prefers_yarn { [YARN, PNPM] } else { [PNPM, YARN] }).into_iter().find(|name| project.root.join(name).is_file())
}

/// Installs what the lockfile says. Returns `None`, after a warning, if it cannot be followed.
pub fn follow(project: &Project<'_>, name: &str) -> Result<Option<Vec<Native>>, Problem> {
    let text = decode_source(&fs::read(project.root.join(name))?);
    let laid_out = parse(project, name, &text)
        .and_then(|lockfile| Ok((layout::lay_out(project, &*lockfile, &Peers::new())?, lockfile)));
    let Ok(((tree, homes), lockfile)) = laid_out.inspect_err(|why| ignored::unusable_lockfile(name, why)) else {
        return Ok(None);
    };
    let steps = plan::make(project, &tree, name)?;
    let added: Vec<_> = steps.iter().map(|step| &step.location).filter(|location| !project.has(location)).collect();
    let natives = install::run(project, &steps)?;
    if lockfile.knows_peers() {
        return Ok(Some(natives));
    }

    // Only the packages themselves name their peers. In the few trees where that matters, they are installed again.
    let peers_at = |(id, home): (String, String)| {
        Some((id, layout::peer_names(&Manifest::in_directory(&project.root.join(home))?)))
    };
    let peers = homes.into_iter().filter_map(peers_at).collect();
    let (exact, _) = layout::lay_out(project, &*lockfile, &peers).map_err(Problem::general)?;
    if exact.0.keys().eq(tree.0.keys()) {
        return Ok(Some(natives));
    }
    for location in added {
        let _ = fs::remove_dir_all(project.root.join(location));
    }
    install::run(project, &plan::make(project, &exact, name)?).map(Some)
}

fn parse(project: &Project<'_>, name: &str, text: &str) -> Result<Box<dyn Lockfile>, String> {
    Ok(if name == PNPM { Box::new(pnpm::parse(text)?) } else { Box::new(yarn::parse(text, project)?) })
}

/// Reads the last document, since pnpm may put one about itself first.
fn from_yaml<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! { max_nodes: MAX_YAML_NODES, max_events: 2 * MAX_YAML_NODES },
        with_snippet: false,
    };
    let documents = serde_saphyr::from_multiple_with_options(text, options);
    documents.map_err(|error| format!("it is not valid ({error})"))?.pop().ok_or("it is empty".into())
}

/// Splits `NAME@REST`, where the name may begin with a scope.
fn split_name(text: &str) -> Option<(&str, &str)> {
    let at = text.get(1..)?.find('@')? + 1;
    Some((&text[..at], &text[at + 1..]))
}

/// Names dependencies in an entry. Any version meets them, since the layout has chosen.
fn any_versions<'n>(names: impl IntoIterator<Item = &'n String>) -> serde_json::Value {
    names.into_iter().map(|name| (name.clone(), "*")).collect()
}
