//! Finds the built-in environments: those embedded in the binary, and the large ones, which are separate files.

use std::{env, fs, path::PathBuf};

use scission_bundles::{EMBEDDED, SEPARATE};
use scission_model::{Catalog, Result};
use scission_worker::Bundles;

/// The variable that lists directories to search instead of the default ones, separated as in `PATH`.
const VARIABLE: &str = "SCISSION_BUNDLES";

/// Returns the directories to search. A release and the image keep bundles in `../share`, relative to the binary.
/// `cargo xtask bundle` writes them to the user's cache.
fn directories() -> Vec<PathBuf> {
    if let Some(given) = env::var_os(VARIABLE) {
        return env::split_paths(&given).collect();
    }
    let installed = env::current_exe().ok().and_then(|binary| Some(binary.parent()?.parent()?.join("share")));
    [installed, dirs::cache_dir()].into_iter().flatten().map(|base| base.join("scission/bundles")).collect()
}

pub fn find() -> Result<Bundles> {
    gather(directories())
}

/// Returns the built-in environments without looking for their files, for commands that have no server to ask.
pub fn builtin_catalog() -> Result<Catalog> {
    Ok(gather(Vec::new())?.catalog().clone())
}

fn gather(directories: Vec<PathBuf>) -> Result<Bundles> {
    let mut bundles = Bundles::default();
    EMBEDDED.into_iter().try_for_each(|zip| bundles.add_embedded(zip))?;
    for directory in directories {
        let mut paths: Vec<_> =
            fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "zip"));
        paths.sort();
        paths.iter().try_for_each(|path| bundles.add_file(path))?;
    }
    for (name, manifest) in SEPARATE {
        let advice = format!(
            "this server does not have the {name} environment's bundle; run `cargo xtask bundle {name}` in Scission's source, or copy {name}.zip from a release's share/scission/bundles to a directory that {VARIABLE} names, and restart the server"
        );
        bundles.add_missing(manifest, &advice)?;
    }
    Ok(bundles)
}
