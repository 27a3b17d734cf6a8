//! Compiles the guests for WASI, and zips each embedded bundle.

use std::{
    env, fs,
    hash::{DefaultHasher, Hash, Hasher},
    io::{self, Write},
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;
use zip::{DateTime, ZipWriter, write::SimpleFileOptions};

const INPUTS: [&str; 10] = [
    "../builders/downloads",
    "../builders/js",
    "../builders/sdk",
    "../runtimes/js",
    "../runtimes/sdk",
    "../Cargo.toml",
    "../Cargo.lock",
    "nodejs.json",
    "wasm.json",
    "with-wasi.sh",
];

fn main() -> Result<()> {
    for input in INPUTS {
        println!("cargo::rerun-if-changed={input}");
    }
    let is_equipped = Command::new("bash").arg("prerequisites.sh").status().context("cannot run bash")?.success();
    ensure!(is_equipped, "a prerequisite is missing; see above");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let (guests, library) = build_guests(&out)?;
    write_bundle(
        &out.join("nodejs.zip"),
        &[
            ("bundle.json", nodejs_manifest(&out)?),
            ("runtime.wasm", fs::read(guests.join("scission_js_runtime.wasm"))?),
            ("library.pack", fs::read(library)?),
            ("cldr.pack", pack_locale_data(&out)?),
            ("builder.wasm", fs::read(guests.join("scission-js-builder.wasm"))?),
        ],
    )?;
    write_bundle(&out.join("wasm.zip"), &[("bundle.json", fs::read("wasm.json")?)])
}

/// With npm's own default registry, and not one that this machine is set to use.
fn nodejs_manifest(out: &Path) -> Result<Vec<u8>> {
    let mut npm = Command::new("npm");
    npm.args(["config", "get", "registry", "--global", "--userconfig=no-user-npmrc", "--globalconfig=no-global-npmrc"]);
    for (name, _) in env::vars().filter(|(name, _)| name.to_lowercase().starts_with("npm_config_")) {
        npm.env_remove(name);
    }
    let url = String::from_utf8(npm.current_dir(out).output().context("cannot run npm")?.stdout)?;
    ensure!(url.starts_with("https://"), "npm does not name its default registry");
    let mut manifest: serde_json::Value = serde_json::from_slice(&fs::read("nodejs.json")?)?;
    manifest["registries"]["npm"]["defaultUrl"] = url.trim().into();
    Ok(serde_json::to_vec_pretty(&manifest)?)
}

/// Returns the directory that holds the modules, and the part of the loader's library that is not in the loader.
fn build_guests(out: &Path) -> Result<(PathBuf, PathBuf)> {
    let target = shared_directory(out, "guests")?;
    let mut cargo = Command::new("bash");
    cargo.arg("with-wasi.sh").arg(env::var("CARGO")?);
    cargo.args(["build", "--locked", "--profile=guest", "--target=wasm32-wasip1", "--target-dir"]).arg(&target);
    cargo.args(["--package=scission-js-builder", "--package=scission-js-runtime"]);
    // Clippy puts itself here.
    cargo.env_remove("RUSTC_WORKSPACE_WRAPPER");
    let output = cargo
        .arg("--message-format=json-render-diagnostics")
        .stderr(io::stderr())
        .output()
        .context("cannot run bash")?;
    ensure!(output.status.success(), "the guests did not build; the cause is above");
    let messages = output.stdout.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
    let mut packs = messages
        .filter_map(|message: serde_json::Value| Some(Path::new(message["out_dir"].as_str()?).join("library.pack")));
    Ok((target.join("wasm32-wasip1/guest"), packs.find(|pack| pack.exists()).context("the loader has no library")?))
}

/// Returns the data of JavaScript's `Intl`. Packing it is slow, so it is kept until its scripts or its lockfile change.
fn pack_locale_data(out: &Path) -> Result<Vec<u8>> {
    let (scripts, work) = (Path::new("../runtimes/js/cldr"), shared_directory(out, "cldr")?);
    let mut hasher = DefaultHasher::new();
    for entry in
        WalkDir::new(scripts).sort_by_file_name().into_iter().filter_entry(|entry| entry.file_name() != "node_modules")
    {
        fs::read(entry?.path()).ok().hash(&mut hasher);
    }
    let pack = work.join(format!("{:016x}.pack", hasher.finish()));
    if !pack.exists() {
        let _ = fs::remove_dir_all(&work);
        fs::create_dir_all(&work)?;
        for file in ["package.json", "package-lock.json"] {
            fs::copy(scripts.join(file), work.join(file))?;
        }
        let (modules, partial) = (work.join("node_modules"), work.join("partial"));
        run(Command::new("npm").args(["ci", "--ignore-scripts", "--no-audit", "--prefer-offline"]).current_dir(&work))?;
        run(Command::new("node").arg(scripts.join("pack.mjs")).arg(&modules).arg(&partial))?;
        fs::remove_dir_all(modules)?;
        fs::rename(partial, &pack)?;
    }
    Ok(fs::read(pack)?)
}

/// Returns a directory beside those of the profiles, so that they all share its work.
fn shared_directory(out: &Path, name: &str) -> Result<PathBuf> {
    Ok(out.ancestors().nth(4).context("OUT_DIR is not in a target directory")?.join(name))
}

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = command.stdout(io::stderr()).status().with_context(|| format!("cannot run {program}"))?;
    ensure!(status.success(), "{program} failed; the cause is above");
    Ok(())
}

fn write_bundle(path: &Path, files: &[(&str, Vec<u8>)]) -> Result<()> {
    let mut zip = ZipWriter::new(fs::File::create(path)?);
    for (name, content) in files {
        zip.start_file(
            name,
            SimpleFileOptions::default().compression_level(Some(1)).last_modified_time(DateTime::default()),
        )?;
        zip.write_all(content)?;
    }
    zip.finish()?;
    Ok(())
}
