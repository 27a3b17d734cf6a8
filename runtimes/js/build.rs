//! Bundles the JavaScript in `library/` with its npm dependencies, and compiles it to bytecode: some for the
//! loader to embed, and the rest in `library.pack`, for the bundle.

use std::{
    env,
    fmt::Write,
    fs, io,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context as _, Result, anyhow, ensure};
use rquickjs::{CatchResultExt, Context, Runtime};
use scission_js_modules::bytecode::Script;

/// The modules that start an instance, or that a function of Fission's or the Workers contract loads at once.
const EMBEDDED: [&str; 10] = [
    "internal:boot",
    "internal:contract",
    "internal:globals",
    "internal:worker",
    "web:body",
    "web:headers",
    "web:pairs",
    "web:request",
    "web:response",
    "web:webidl",
];

fn main() -> Result<()> {
    for input in ["library", "bundle-library.mjs", "package.json", "package-lock.json"] {
        println!("cargo::rerun-if-changed={input}");
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    install_packages(&out)?;
    let bundled = out.join("bundled");
    let _ = fs::remove_dir_all(&bundled);
    // The script runs from a copy in the output directory, so that it finds the npm packages installed there.
    fs::copy("bundle-library.mjs", out.join("bundle-library.mjs"))?;
    run(Command::new("node").arg(out.join("bundle-library.mjs")).arg("library").arg(&bundled))?;

    let context = Context::full(&Runtime::new()?)?;
    let (mut table, mut pack) = (String::from("&[\n"), Vec::new());
    let mut modules: Vec<_> = walkdir::WalkDir::new(&bundled).into_iter().collect::<Result<_, _>>()?;
    modules.retain(|entry| entry.file_type().is_file());
    let mut modules: Vec<_> = modules
        .iter()
        .map(|entry| Ok((id_of(entry.path().strip_prefix(&bundled)?), entry.path())))
        .collect::<Result<_>>()?;
    modules.sort();
    for (id, path) in modules {
        let source = fs::read_to_string(path)?;
        let bytecode = context.with(|ctx| {
            let compiled = Script::compile(&ctx, &id, &source).and_then(|script| script.write(true));
            compiled.catch(&ctx).map_err(|error| anyhow!("{id}: {error}"))
        })?;
        // What reports an error is embedded too, since the error may be that no more files can be opened.
        if EMBEDDED.contains(&id.as_str()) || id.ends_with("errors") {
            fs::write(path.with_extension("qjs"), bytecode)?;
            writeln!(table, "({id:?}, Bytecode::Embedded(include_bytes!({:?}))),", path.with_extension("qjs"))?;
        } else {
            writeln!(table, "({id:?}, Bytecode::Packed {{ offset: {}, length: {} }}),", pack.len(), bytecode.len())?;
            pack.extend(bytecode);
        }
    }
    fs::write(out.join("library.pack"), pack)?;
    Ok(fs::write(out.join("library.rs"), table + "]")?)
}

/// `node/fs/promises.js` is `node:fs/promises`.
fn id_of(path: &Path) -> String {
    path.with_extension("").to_string_lossy().replacen('/', ":", 1)
}

/// Installs the npm packages outside the checkout, if the lockfile has changed.
fn install_packages(out: &Path) -> Result<()> {
    let (lockfile, installed) = (fs::read("package-lock.json")?, out.join("installed-lock.json"));
    if fs::read(&installed).is_ok_and(|installed| installed == lockfile) {
        return Ok(());
    }
    for file in ["package.json", "package-lock.json"] {
        fs::copy(file, out.join(file))?;
    }
    run(Command::new("npm").args(["ci", "--omit=dev", "--ignore-scripts", "--no-audit"]).current_dir(out))?;
    Ok(fs::write(installed, lockfile)?)
}

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = command.stdout(io::stderr()).status();
    let status = status
        .with_context(|| format!("cannot run {program}; building Scission needs Node.js 20 or later, with npm"))?;
    ensure!(status.success(), "{program} failed");
    Ok(())
}
