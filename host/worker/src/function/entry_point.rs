//! Which of a package's own modules to run.

use std::path::Path;

use scission_model::{Error, Result};
use serde::Deserialize;

use crate::listing::read_listing;

/// A builder that makes several modules, or puts other files beside one, lists its modules here.
const LISTING: &str = ".scission/modules.json";

#[derive(Deserialize)]
struct Listing {
    modules: Vec<Listed>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    entry_points: Vec<String>,
    /// It is chosen by any entry point that chooses no other.
    #[serde(default)]
    is_default: bool,
    path: Option<String>,
    /// Why the builder made no module.
    #[serde(default)]
    error: String,
}

impl Listing {
    fn choose(&self, entry_point: &str) -> Result<String> {
        let wanted = entry_point.trim_end_matches('/').trim_start_matches("./");
        let named = self.modules.iter().find(|module| module.entry_points.iter().any(|name| name == wanted));
        if let Some(module) = named.or_else(|| self.modules.iter().find(|module| module.is_default)) {
            return module.path.clone().ok_or_else(|| Error::invalid(&module.error));
        }
        let names: Vec<_> = self.modules.iter().filter_map(|module| module.entry_points.first().cloned()).collect();
        let cause = if wanted.is_empty() { "several programs".into() } else { format!("no program {entry_point:?}") };
        let names = names.join(", ");
        Err(Error::invalid(format_args!("the package has {cause}; choose one with --entrypoint, from: {names}")))
    }
}

/// The module that the entry point names, or else the package's only one.
pub(crate) fn choose_module(package: &Path, entry_point: &str) -> Result<String> {
    if let Some(listing) = read_listing::<Listing>(package, LISTING)? {
        return listing.choose(entry_point);
    }
    let mut files = Vec::new();
    for entry in std::fs::read_dir(package)? {
        files.push(entry?.file_name().to_string_lossy().into_owned());
    }
    files.sort();
    let modules: Vec<_> = files.iter().filter(|name| name.ends_with(".wasm")).cloned().collect();
    let with_extension = format!("{entry_point}.wasm");
    match (&files[..], &modules[..]) {
        ([only], _) if package.join(only).is_file() => Ok(only.clone()),
        (_, [only]) if entry_point.is_empty() => Ok(only.clone()),
        _ if entry_point.is_empty() => Err(Error::invalid(format_args!(
            "the package has {} .wasm files at its top level; name the one to run with --entrypoint",
            modules.len()
        ))),
        _ if modules.contains(&with_extension) => Ok(with_extension),
        _ => Ok(entry_point.into()),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn whatever_the_entry_point_no_file_outside_the_package_is_opened() {
        let outside = tempfile::tempdir().unwrap();
        let package = outside.path().join("package");
        fs::create_dir_all(package.join("lib")).unwrap();
        for (file, content) in
            [("secret.wasm", "out"), ("package/a.wasm", "in"), ("package/b.wasm", "in"), ("package/lib/a.wasm", "in")]
        {
            fs::write(outside.path().join(file), content).unwrap();
        }
        let root = outside.path().to_str().unwrap();
        let (pieces, mut random) = (
            ["..", "../", "/", ".", "a", "lib/", "package/", "secret", ".wasm", "\0", root],
            fastrand::Rng::with_seed(7),
        );
        let read = |entry_point: String| {
            scission_archive::open_dir(&package).ok()?.read_to_string(choose_module(&package, &entry_point).ok()?).ok()
        };
        let opened: Vec<_> = (0..20_000)
            .filter_map(|_| read((0..random.usize(..5)).filter_map(|_| random.choice(pieces)).collect()))
            .collect();
        assert!(opened.len() > 100 && opened.iter().all(|content| content == "in"));
    }
}
