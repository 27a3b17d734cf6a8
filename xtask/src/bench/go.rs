//! Compares Go's build times and throughput with the same handler built natively, and watches memory in a soak test.

use std::{fs, process::Stdio, thread::sleep, time::Duration};

use anyhow::{Context, Result, ensure};

use super::{
    Bench,
    measure::{self, median, milliseconds, print_ratio},
    process::{OnLoadCore, Process, free_address, on_server_core},
    scission::Scission,
};
use crate::{
    bundle, go, go_projects,
    shell::{Run, command},
};

const RUNS: usize = 5;
const SOAK_REQUESTS: usize = 100_000;
const UPDATE: &str = "function update --name app --source-files app";

pub fn run(bench: &Bench) -> Result<()> {
    bundle::make(Some("go"))?;
    let scission = Scission::new(bench)?;
    let app = scission.directory.path().join("app");
    command("cp -R tests/go").arg(&app).run()?;
    let build =
        || anyhow::Ok(go::go("build -o ../native")?.current_dir(&app).stderr(Stdio::null()).status()?.success());
    let server = scission.serve_on_all_cores(&[])?;
    ensure!(build()?, "the handler does not build");

    // Native Go goes first, while no compile is running in the background.
    let mut edits = 0..;
    let mut edit = |value: &str| {
        let number = edits.next().unwrap_or(0);
        let source = format!(
            "package main\nimport (\"fmt\"; \"net/http\")\nfunc init() {{ Handler.HandleFunc(\"/edit\", func(w http.ResponseWriter, _ *http.Request) {{ fmt.Fprint(w, {number}{value}) }}) }}\n"
        );
        fs::write(app.join("edit.go"), source).map(|()| number.to_string())
    };
    let mut natively = |value, succeeds| {
        median(RUNS, || {
            edit(value).map_err(Into::into).and_then(|_| {
                milliseconds(|| (build()? == succeeds).then_some(()).context("`go build` had an unexpected result"))
            })
        })
    };
    let (native_error, native_edit) = (natively("+undefined", false)?, natively("", true)?);
    scission.run("function create --name app --source-files app --prefix / --method GET,POST")?;
    let error = median(RUNS, || {
        edit("+undefined")?;
        milliseconds(|| scission.refuse(UPDATE, "undefined: undefined"))
    })?;
    let live = median(RUNS, || {
        let expected = edit("")?;
        milliseconds(|| scission.run(UPDATE).and_then(|_| measure::expect(&server.address, "/edit", &expected)))
    })?;
    while !scission.run("function log --name app")?.contains("optimised code") {
        sleep(Duration::from_secs(1));
    }
    first_build_with_gin(&scission, &server)?;
    drop(server);

    let _pinned = OnLoadCore::enter()?;
    let (server, address) = (scission.serve()?, free_address()?);
    let native =
        Process::start(on_server_core(scission.directory.path().join("native")).arg(&address), address, || true)?;
    soak(&server)?;
    let (ours, theirs) =
        (measure::under_load(&server.address, "/hello")?, measure::under_load(&native.address, "/hello")?);
    println!("\n| Go | A compile error (ms) | An edit (ms) | Requests/s | p99 (ms) |\n|---|--:|--:|--:|--:|");
    for (name, error, edit, load) in [("Scission", error, live, &ours), ("Native", native_error, native_edit, &theirs)]
    {
        println!("| {name} | {error:.0} | {edit:.0} | {:.0} | {:.2} |", load.per_second, load.p99_ms);
    }
    print_ratio("Time to a compile error vs go build", error / native_error, "at most 3×", error / native_error <= 3.0);
    print_ratio("Time to serve an edit vs go build", live / native_edit, "at most 8×", live / native_edit <= 8.0);
    let ratio = ours.per_second / theirs.per_second;
    print_ratio("Throughput vs the native server", ratio, "at least 0.3×", ratio >= 0.3);
    Ok(())
}

/// The server has already compiled Go's tools, and its cache has none of the app's packages.
fn first_build_with_gin(scission: &Scission, server: &Process) -> Result<()> {
    command("cp -R").arg(go_projects::prepare()?.join("gin")).arg(scission.directory.path()).run()?;
    server.await_idleness()?;
    let before = server.cpu_ticks()?;
    scission.run("package create --name gin --env go --source-files gin")?;
    let seconds = (server.cpu_ticks()? - before) as f64 / 100.0;
    println!("\nThe first build with gin takes {seconds:.1} s of CPU time.");
    Ok(())
}

/// Sends requests one at a time, so that one instance gets them all, and prints memory use as it goes.
fn soak(server: &Process) -> Result<()> {
    let document = serde_json::json!({ "items": vec!["a few words"; 50] }).to_string();
    let post = |body: &str| measure::request(&server.address, "POST", "/churn", body);
    println!("\n| Soak: requests | Go's memory (MiB) | Collections | The server's memory (MiB) |\n|--:|--:|--:|--:|");
    for count in 1..=SOAK_REQUESTS {
        ensure!(post(&document)?.trim() == document, "request {count} got the wrong answer");
        if count % (SOAK_REQUESTS / 4) == 0 {
            let figures = post("null")?;
            let (bytes, collections) = figures.split_once(' ').context("the handler gave no figures")?;
            println!(
                "| {count} | {:.1} | {collections} | {:.1} |",
                bytes.parse::<f64>()? / f64::from(1 << 20),
                server.memory_mib()?
            );
        }
    }
    Ok(())
}
