//! `cargo xtask bundle`: the built-in environments that are too large to be in the binary.

use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};

use crate::{
    go,
    python::{self, Wheels},
    shell::{Run, command, files_in, target},
    tools,
};

pub const NAMES: [&str; 2] = ["python", "go"];

/// Makes the bundles that are not up to date, and returns the directory that holds them. Python's has only the core
/// wheels, unless `add_all_wheels` has made it from the same inputs.
pub fn make(only: Option<&str>) -> Result<PathBuf> {
    ensure!(only.is_none_or(|only| NAMES.contains(&only)), "the bundles are: {}", NAMES.join(", "));
    if only != Some("go") && !is_current("python", &python::fingerprint(Wheels::All)?)? {
        make_python(Wheels::Core)?;
    }
    if only != Some("python") {
        refresh("go", &go::fingerprint()?, go::write_bundle)?;
    }
    directory()
}

/// Makes Python's bundle as it is released.
pub fn add_all_wheels() -> Result<PathBuf> {
    make_python(Wheels::All).and_then(|()| directory())
}

fn make_python(wheels: Wheels) -> Result<()> {
    refresh("python", &python::fingerprint(wheels)?, |output| python::write_bundle(output, wheels))
}

fn directory() -> Result<PathBuf> {
    Ok(tools::cache()?.join("bundles"))
}

fn file(name: &str, extension: &str) -> Result<PathBuf> {
    Ok(directory()?.join(name).with_extension(extension))
}

fn is_current(name: &str, fingerprint: &str) -> Result<bool> {
    Ok(file(name, "zip")?.exists() && fs::read_to_string(file(name, "inputs")?).is_ok_and(|made| made == fingerprint))
}

fn refresh(name: &str, fingerprint: &str, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    if !is_current(name, fingerprint)? {
        let (zip, partial) = (file(name, "zip")?, file(name, "partial")?);
        eprintln!("Making {}", zip.display());
        fs::create_dir_all(directory()?)?;
        write(&partial)?;
        fs::rename(partial, zip)?;
        fs::write(file(name, "inputs")?, fingerprint)?;
    }
    Ok(())
}

pub fn hash_of(paths: &str) -> Result<String> {
    let mut hasher = DefaultHasher::new();
    for file in paths.split_whitespace().map(files_in).collect::<Result<Vec<_>>>()?.concat() {
        (&file, fs::read(&file)?).hash(&mut hasher);
    }
    Ok(hasher.finish().to_string())
}

/// Returns a directory that holds the world, our WIT, and WASI's WIT from the `wasip2` crate.
pub fn wit(world: &str) -> Result<PathBuf> {
    let metadata = command("cargo metadata --locked --format-version=1 --filter-platform=wasm32-wasip1").read()?;
    let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
    let is_wasi = |package: &&serde_json::Value| {
        package["name"] == "wasip2" && package["version"].as_str().is_some_and(|version| version.starts_with("2."))
    };
    let manifest = metadata["packages"].as_array().into_iter().flatten().find(is_wasi);
    let manifest =
        manifest.and_then(|package| package["manifest_path"].as_str()).context("wasip2 is not a dependency")?;
    let wit = target()?.join("wit").join(world.replace('/', "-"));
    let _ = fs::remove_dir_all(&wit);
    fs::create_dir_all(&wit)?;
    command("cp -R").arg(world).arg(Path::new(manifest).with_file_name("wit/deps")).arg(&wit).run()?;
    command("cp builders/sdk/wit/builder.wit runtimes/sdk/wit-concurrent/concurrent.wit")
        .arg(wit.join("deps"))
        .run()?;
    command("cp -R runtimes/sdk/wit").arg(wit.join("deps/runtime")).run()?;
    Ok(wit)
}
