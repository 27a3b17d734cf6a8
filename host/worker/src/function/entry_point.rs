//! Which of a package's own modules to run.

use std::path::Path;

use scission_model::{Error, Result};

/// The module that the entry point names, or else the package's only one.
pub(crate) fn choose_module(package: &Path, entry_point: &str) -> Result<String> {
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
