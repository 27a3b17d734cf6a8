//! Compares building a function that has real dependencies with `npm install`, and CPU-bound code with Node's JIT.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::Stdio,
};

use anyhow::{Context, Result};

use super::{
    Bench,
    measure::{self, median, milliseconds, print_ratio},
    peers,
    process::Process,
    scission::Scission,
};
use crate::{
    shell::{Run, command},
    tools,
};

const RUNS: usize = 5;
const COMPUTE: &str = "module.exports = async () => {
  const fibonacci = (n) => (n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2));
  const numbers = Array.from({ length: 100000 }, (_, index) => (index * 7919) % 100003).sort((a, b) => a - b);
  let hash = 0;
  for (let round = 0; round < 20; round++) for (const number of numbers) hash = (Math.imul(hash, 31) + number) | 0;
  return { status: 200, body: `${fibonacci(30)} ${hash}` };
};";
/// The tests' functions that use the ten packages.
const FUNCTIONS: &str = "_cases.cjs axios.js date-fns.mjs hono.mjs jsonwebtoken.js lodash.js marked.mjs moment.js node-fetch.mjs uuid.mjs zod.mjs";

pub fn run(bench: &Bench) -> Result<()> {
    let (project, cache) = (tools::npm_project("tests/bench/ten-packages")?, tools::cache()?.join("npm"));
    fs::create_dir_all(project.join("functions"))?;
    command("cp").args(FUNCTIONS.split(' ')).arg(project.join("functions")).current_dir("tests/npm/functions").run()?;
    fs::copy("tests/npm/registry.mjs", project.join("registry.mjs"))?;
    command("npm ci --ignore-scripts --no-audit --silent --cache").arg(&cache).current_dir(&project).run()?;
    let mut child = command("node registry.mjs").arg(&cache).current_dir(&project).stdout(Stdio::piped()).spawn()?;
    let address = BufReader::new(child.stdout.take().context("the npm registry has no stdout")?)
        .lines()
        .next()
        .context("the npm registry printed no address")??;
    let registry = format!("http://{address}/");
    let _registry = Process::adopt(child, address);

    println!("\n| Ten packages, from a registry on loopback | Scission (s) | npm install (s) |\n|---|--:|--:|");
    let mut ratios = Vec::new();
    for (is_locked, label) in [(true, "a lockfile"), (false, "no lockfile")] {
        let (ours, npms) = (build(bench, &project, &registry, is_locked)?, install(&project, &registry, is_locked)?);
        for ((state, ours), npms) in ["Cold", "Cached"].into_iter().zip(ours).zip(npms) {
            println!("| {state}, {label} | {:.2} | {:.2} |", ours / 1000.0, npms / 1000.0);
            ratios.push((format!("{state}, {label}, time vs npm"), ours / npms));
        }
    }
    ratios.iter().for_each(|(what, ratio)| print_ratio(what, *ratio, "at most 1.5×", *ratio <= 1.5));
    compute(bench)
}

/// Copies the project. Without a lockfile, it drops `devDependencies`, which npm would look up and Scission would not.
fn copy_project(project: &Path, into: &Path, is_locked: bool) -> Result<()> {
    command("cp -R functions package.json")
        .args(is_locked.then_some("package-lock.json"))
        .arg(into)
        .current_dir(project)
        .run()?;
    if is_locked { Ok(()) } else { command("npm pkg delete devDependencies").current_dir(into).run() }
}

/// Times the command until the function is Ready: first with an empty cache, then after a change to the code.
fn build(bench: &Bench, project: &Path, registry: &str, is_locked: bool) -> Result<[f64; 2]> {
    let scission = Scission::new(bench)?;
    let _server = scission.serve_on_all_cores(&["--registry", &format!("npm={registry}")])?;
    scission.deploy("warm-up", COMPUTE)?;
    let app = scission.directory.path().join("app");
    fs::create_dir(&app)?;
    copy_project(project, &app, is_locked)?;
    let timed =
        |line: String| milliseconds(|| scission.run(&format!("{line} --name app --source-files app")).map(drop));
    // Each namespace has a cache of its own.
    let mut runs = 0..;
    let cold =
        median(RUNS, || timed(format!("-n n{} fn create --entrypoint functions/zod", runs.next().unwrap_or(0))))?;
    let cached = median(RUNS, || {
        fs::write(app.join("functions/edited.js"), format!("// {:?}", runs.next()))?;
        timed("-n n0 fn update".into())
    })?;
    Ok([cold, cached])
}

/// Times `npm install` into an empty directory, as in a build: first with an empty cache, then with a full one.
fn install(project: &Path, registry: &str, is_locked: bool) -> Result<[f64; 2]> {
    let timed = |cache: &Path| {
        let directory = tempfile::tempdir_in(project.parent().unwrap_or(project))?;
        copy_project(project, directory.path(), is_locked)?;
        let mut npm =
            command("npm install --omit=dev --ignore-scripts --no-audit --no-fund --no-update-notifier --silent");
        npm.args(["--prefer-offline", "--registry", registry, "--cache"]).arg(cache).current_dir(&directory);
        milliseconds(|| npm.run())
    };
    let new_cache = || tempfile::tempdir_in(project);
    let (cold, cache) = (median(RUNS, || timed(new_cache()?.path()))?, new_cache()?);
    timed(cache.path())?;
    Ok([cold, median(RUNS, || timed(cache.path()))?])
}

fn compute(bench: &Bench) -> Result<()> {
    let scission = Scission::new(bench)?;
    let (server, express) = (scission.serve()?, peers::express(bench, false)?);
    scission.deploy("compute", COMPUTE)?;
    peers::specialize(&express, &scission.directory.path().join("compute.js"))?;
    let expected = measure::request(&express.address, "GET", "/", "")?;
    let timed = |address: &str, path| median(11, || milliseconds(|| measure::expect(address, path, &expected)));
    let (ours, nodes) = (timed(&server.address, "/compute")?, timed(&express.address, "/")?);
    println!(
        "Recursion, sorting and integer arithmetic: {ours:.0} ms, and {nodes:.0} ms under Node: {:.0}× slower",
        ours / nodes
    );
    Ok(())
}
