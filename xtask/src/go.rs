//! The go bundle: Go's own compiler and linker, cross-built for WASI, with the standard library's archives.

use std::{
    collections::BTreeMap,
    fmt::Write,
    fs::{self, File},
    hash::{DefaultHasher, Hash, Hasher},
    io,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};
use zip::{DateTime, ZipWriter, write::SimpleFileOptions};

use crate::{
    bundle, go_jumps,
    go_library::{FUNCTION_PATCHES, Patch, REMOVED_FILES, TOOL_PATCHES},
    shell::{Run, command, files_in, repository, target},
    tools,
};

const INPUTS: &str = "bundles/with-wasi.sh bundles/go.json builders/go builders/downloads builders/sdk clients/go runtimes/go runtimes/sdk/wit runtimes/sdk/wit-concurrent xtask/src/go.rs xtask/src/go_jumps.rs xtask/src/go_library.rs";
/// The module for state and queues. The bundle has its sources, which are compiled for the functions that import it.
const CLIENT: &str = "clients/go";
/// A module that requires it. Files that have no go.mod are vetted from there, so that they can import it too.
const CLIENT_USER: &str = "tests/clients/go";
/// Go's archives suit only the compiler that made them, so no Go that happens to be installed is used.
const PACKAGE: &str = "go-nocgo=1.26.3";

/// Changes with the bundle's sources and with the crates that its builder uses, but not with the rest of Cargo.lock.
pub fn fingerprint() -> Result<String> {
    let tree =
        "cargo tree --locked --package=scission-go-builder --target=wasm32-wasip1 --prefix=none --format={p}:{f}";
    let crates = command(tree).read()?.replace(&*repository().to_string_lossy(), "");
    let mut hasher = DefaultHasher::new();
    (bundle::hash_of(INPUTS)?, crates).hash(&mut hasher);
    Ok(hasher.finish().to_string())
}

/// The directory of `go` and `gofmt`.
pub fn programs() -> Result<PathBuf> {
    Ok(tools::install("go", PACKAGE)?.join("bin"))
}

/// A `go` command that ignores the developer's own settings.
pub fn go(line: &str) -> Result<Command> {
    let mut go = Command::new(programs()?.join("go"));
    go.args(line.split_whitespace()).env_clear().env("GOCACHE", tools::cache()?.join("go-build"));
    go.envs([("GOENV", "off"), ("GOTOOLCHAIN", "local"), ("GOFLAGS", "-buildvcs=false"), ("CGO_ENABLED", "0")]);
    go.env("GOPATH", tools::cache()?.join("go-path")).env("GOWORK", "off");
    Ok(go)
}

fn for_wasi(line: &str, directory: &Path) -> Result<Command> {
    let mut go = go(line)?;
    go.envs([("GOOS", "wasip1"), ("GOARCH", "wasm")]).current_dir(directory);
    Ok(go)
}

fn standard_library() -> Result<PathBuf> {
    Ok(Path::new(&go("env GOROOT")?.read()?).join("src"))
}

/// Copies `plan` and `runtime` to a work directory, with what `plan` needs of Go's own sources: the module
/// `golang.org/x/mod`, and the table of GODEBUG settings.
fn sources() -> Result<PathBuf> {
    let work = target()?.join("go");
    let _ = fs::remove_dir_all(&work);
    fs::create_dir_all(&work)?;
    let library = standard_library()?;
    command("cp -R builders/go/plan").arg(library.join("cmd/vendor/golang.org/x/mod")).arg(&work).run()?;
    fs::create_dir(work.join("plan/godebugs"))?;
    fs::copy(library.join("internal/godebugs/table.go"), work.join("plan/godebugs/table.go"))?;
    command("cp -R runtimes/go").arg(work.join("runtime")).run()?;
    fs::write(work.join("mod/go.mod"), "module golang.org/x/mod\n\ngo 1.26\n")?;
    Ok(work)
}

pub fn check() -> Result<()> {
    let directories = ["builders", "clients", "examples", "runtimes", "tests"];
    let unformatted = Command::new(programs()?.join("gofmt")).arg("-l").args(directories).read()?;
    anyhow::ensure!(unformatted.is_empty(), "run gofmt on:\n{unformatted}");
    let work = sources()?;
    ["plan", "runtime"].iter().try_for_each(|module| for_wasi("vet -trimpath ./...", &work.join(module))?.run())?;
    ["tests/go", "tests/go/testdata/concurrent", "tests/go/testdata/servers", "tests/containers", CLIENT, CLIENT_USER]
        .iter()
        .try_for_each(|module| go("vet ./...")?.current_dir(module).run())?;
    let alone = command("git ls-files :(glob)examples/*.go tests/conformance/go/good/main.go").read()?;
    alone.lines().try_for_each(|file| go("vet")?.arg(repository().join(file)).current_dir(CLIENT_USER).run())
}

/// Maps paths in the standard library to the files of `runtimes/go/_std`. An empty path removes a file.
fn own_files(work: &Path) -> Result<BTreeMap<PathBuf, PathBuf>> {
    let (library, own) = (standard_library()?, work.join("runtime/_std"));
    let mut replaced: BTreeMap<_, _> = REMOVED_FILES.iter().map(|file| (library.join(file), PathBuf::new())).collect();
    for file in files_in(&own)? {
        replaced.insert(library.join(file.strip_prefix(&own)?), file);
    }
    Ok(replaced)
}

/// Returns `GOFLAGS` that change the standard library.
fn overlay_flags(
    work: &Path,
    name: &str,
    patches: &[Patch],
    mut replaced: BTreeMap<PathBuf, PathBuf>,
) -> Result<String> {
    let library = standard_library()?;
    for Patch { file, before, after } in patches {
        let (original, changed) = (library.join(file), work.join(file.replace('/', "-")));
        let text = fs::read_to_string(replaced.get(&original).unwrap_or(&original))?;
        anyhow::ensure!(text.matches(before).count() == 1, "the patch of {file} does not fit this version of Go");
        fs::write(&changed, text.replace(before, after))?;
        replaced.insert(original, changed);
    }
    fs::write(work.join(format!("{name}.json")), serde_json::json!({ "Replace": replaced }).to_string())?;
    // Flags cannot hold spaces, so the path is relative to the directory of a module.
    Ok(format!("-buildvcs=false -overlay=../{name}.json"))
}

pub fn write_bundle(output: &Path) -> Result<()> {
    let work = sources()?;
    let mut build = for_wasi("build -trimpath -o ../tools/", &work.join("plan"))?;
    build.args(["-ldflags=-s -w", ".", "cmd/compile", "cmd/link"]);
    build.env("GOFLAGS", overlay_flags(&work, "tools", TOOL_PATCHES, BTreeMap::new())?).run()?;
    let mut list = for_wasi("list -trimpath -export -deps -gcflags=all=-dwarf=false", &work.join("runtime"))?;
    list.env("GOFLAGS", overlay_flags(&work, "functions", FUNCTION_PATCHES, own_files(&work)?)?);
    let archives = list.args(["-f={{if .Export}}{{.ImportPath}} {{.Export}}{{end}}", "std", "./function"]).read()?;
    let guests = target()?.join("guests");
    let builder = "bash bundles/with-wasi.sh cargo build --locked --profile=guest --target=wasm32-wasip1 --package=scission-go-builder";
    command(builder).arg("--target-dir").arg(&guests).run()?;

    let mut zip = ZipWriter::new(File::create(output)?);
    let mut add = |name: &str, mut content: &mut dyn io::Read| {
        zip.start_file(
            name,
            SimpleFileOptions::default().compression_level(Some(2)).last_modified_time(DateTime::default()),
        )?;
        anyhow::Ok(io::copy(&mut content, &mut zip).map(drop)?)
    };
    add("bundle.json", &mut manifest()?.as_bytes())?;
    add("builder.wasm", &mut File::open(guests.join("wasm32-wasip1/guest/scission-go-builder.wasm"))?)?;
    for tool in ["plan", "compile", "link"] {
        let module = go_jumps::make_direct(&fs::read(work.join("tools").join(tool))?)?;
        add(&format!("tools/{tool}.wasm"), &mut module.as_slice())?;
    }
    let wit = bundle::wit("runtimes/go/world.wit")?;
    for file in files_in(&wit)? {
        add(&Path::new("wit").join(file.strip_prefix(&wit)?).to_string_lossy(), &mut File::open(&file)?)?;
    }
    for file in files_in(CLIENT)? {
        add(&Path::new("client").join(file.strip_prefix(CLIENT)?).to_string_lossy(), &mut File::open(&file)?)?;
    }
    let mut listing = format!("# {PACKAGE} {}\n", fingerprint()?);
    for (path, file) in archives.lines().filter_map(|line| line.split_once(' ')) {
        add(&format!("archives/{path}.a"), &mut File::open(file)?)?;
        writeln!(listing, "packagefile {path}=/env/archives/{path}.a")?;
    }
    add("importcfg", &mut listing.as_bytes())?;
    Ok(zip.finish().map(drop)?)
}

/// The bundle's manifest, with Go's own default proxy filled in.
fn manifest() -> Result<String> {
    let mut manifest: serde_json::Value = serde_json::from_slice(&fs::read("bundles/go.json")?)?;
    let proxies = go("env GOPROXY")?.read()?;
    manifest["registries"]["go"]["defaultUrl"] = proxies.split(',').next().context("Go names no proxy")?.into();
    Ok(format!("{manifest:#}"))
}
