//! `cargo xtask bundle`: the built-in environments that are too large to be in the binary.

use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};

use crate::{
    go, python,
    shell::{Run, command, files_in, target},
    tools,
};

/// A bundle's name, a function that hashes all that it is made from, and one that writes its zip.
type Recipe = (&'static str, fn() -> Result<String>, fn(&Path) -> Result<()>);

const RECIPES: [Recipe; 2] =
    [("python", || hash_of(python::INPUTS), python::write_bundle), ("go", go::fingerprint, go::write_bundle)];
pub const NAMES: [&str; 2] = [RECIPES[0].0, RECIPES[1].0];

/// Makes the bundles that are not up to date, and returns the directory that holds them.
pub fn make(only: Option<&str>) -> Result<PathBuf> {
    ensure!(only.is_none_or(|only| NAMES.contains(&only)), "the bundles are: {}", NAMES.join(", "));
    let directory = tools::cache()?.join("bundles");
    fs::create_dir_all(&directory)?;
    for (name, fingerprint, write) in RECIPES.into_iter().filter(|(name, ..)| only.is_none_or(|only| only == *name)) {
        let [zip, partial, stamp] =
            ["zip", "partial", "inputs"].map(|extension| directory.join(name).with_extension(extension));
        let inputs = fingerprint()?;
        if !zip.exists() || fs::read_to_string(&stamp).ok().as_ref() != Some(&inputs) {
            eprintln!("Making {}", zip.display());
            write(&partial)?;
            fs::rename(partial, zip)?;
            fs::write(stamp, inputs)?;
        }
    }
    Ok(directory)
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
    command("cp builders/sdk/wit/builder.wit").arg(wit.join("deps")).run()?;
    command("cp -R runtimes/sdk/wit").arg(wit.join("deps/runtime")).run()?;
    Ok(wit)
}
