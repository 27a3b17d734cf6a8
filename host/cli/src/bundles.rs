//! Finding the built-in environments that are too large to be in the binary.

use std::{env, fs, path::PathBuf};

use scission_bundles::{EMBEDDED, SEPARATE};
use scission_model::{Catalog, Result};
use scission_worker::Bundles;

/// Directories that take the place of the usual ones, separated as in `PATH`.
const VARIABLE: &str = "SCISSION_BUNDLES";

/// Beside the binary, as a release and an image have them; and in the user's cache, where `cargo xtask bundle` leaves them.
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

/// The environments that every release knows, for commands that have no server to ask.
pub fn known() -> Result<Catalog> {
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
