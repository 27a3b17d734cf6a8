//! The python bundle, and the native Python that makes, checks and measures it.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;

use crate::{
    bundle,
    shell::{Run, command, target},
    tools,
};

pub const WORLD: &str = "runtimes/python/world.wit";
pub const TEST_REQUIREMENTS: &str = "tests/python/requirements.txt";
pub const QUICK_PINS: &str = "tests/python/compared/pins/quick.txt";
pub const FULL_PINS: &str = "tests/python/compared/pins/full.txt";
const INPUTS: &str = "bundles/python bundles/with-wasi.sh builders/python clients/python/scission runtimes/python builders/sdk/wit runtimes/sdk/wit runtimes/sdk/wit-concurrent Cargo.lock";

/// Which of our native wheels the bundle holds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Wheels {
    /// The few that CI builds and tests.
    Core,
    All,
}

pub fn fingerprint(wheels: Wheels) -> Result<String> {
    Ok(format!("{} {wheels:?}", bundle::hash_of(INPUTS)?))
}

/// A virtual environment that has these requirements.
pub fn environment(requirements: &str) -> Result<PathBuf> {
    let root = target()?.join("python").join(requirements.replace('/', "-"));
    let (mut wanted, stamp) = (fs::read(requirements)?, root.join("installed"));
    for included in fs::read_to_string(requirements)?.lines().filter_map(|line| line.strip_prefix("-r ")) {
        wanted.extend(fs::read(Path::new(requirements).with_file_name(included))?);
    }
    if fs::read(&stamp).ok().as_ref() != Some(&wanted) {
        command("python3.14 -m venv --clear").arg(&root).env("PATH", tools::path_with(&[tools::PYTHON])?).run()?;
        Command::new(root.join("bin/pip")).args(["install", "--quiet", "--requirement", requirements]).run()?;
        fs::write(stamp, wanted)?;
    }
    Ok(root)
}

/// As `environment`, with a directory `wheels` that has the wheels of the requirements and of each of `others`.
pub fn environment_with_wheels(requirements: &str, others: &[&str]) -> Result<PathBuf> {
    let root = environment(requirements)?;
    let (wheels, partial) = (root.join("wheels"), root.join("partial"));
    if !wheels.exists() {
        let listed = format!("--requirement={requirements}");
        for wanted in [listed.as_str()].iter().chain(others) {
            let download = ["download", "--quiet", "--no-deps", "--only-binary=:all:", "--dest"];
            Command::new(root.join("bin/pip")).args(download).arg(&partial).arg(wanted).run()?;
        }
        fs::rename(partial, wheels)?;
    }
    Ok(root)
}

pub fn write_bundle(output: &Path, wheels: Wheels) -> Result<()> {
    let python = environment("bundles/python/requirements.txt")?.join("bin/python");
    let mut script = Command::new(python);
    script.args(["-B", "bundles/python/bundle.py"]).arg(bundle::wit(WORLD)?).arg(build_kdf()?).arg(output);
    script.args((wheels == Wheels::All).then_some("--all-wheels")).run()
}

/// Builds the extension module as a shared library, whose undefined symbols are found in CPython and its C library.
fn build_kdf() -> Result<PathBuf> {
    let guests = target()?.join("guests");
    command("bash bundles/with-wasi.sh cargo rustc --quiet --locked --package=scission-python-kdf --crate-type=cdylib")
        .args(["--profile=extension", "--target=wasm32-wasip1", "--target-dir"])
        .arg(&guests)
        .arg("--config=target.wasm32-wasip1.rustflags=['-Crelocation-model=pic', '-Ctarget-feature=+simd128']")
        .args(["--", "-Clink-self-contained=no"])
        .arg("-Clink-args=--experimental-pic -shared --unresolved-symbols=import-dynamic")
        .run()?;
    Ok(guests.join("wasm32-wasip1/extension/scission_python_kdf.wasm"))
}
