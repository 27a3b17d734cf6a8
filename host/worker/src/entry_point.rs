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
