//! `cargo xtask test`

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use crate::{
    cluster::{self, Cluster},
    python,
    shell::{Run, cargo_on_host, target},
    tools,
};

/// Most tests wait more than they compute.
const TEST_THREADS: &str = "--test-threads=4";
const TARGETS: [&str; 2] = ["--lib", "--test=e2e"];

pub fn everything() -> Result<()> {
    in_one_process(None)?;
    match cluster::obstacle() {
        Some(why) if std::env::var_os("CI").is_none() => eprintln!("The Kubernetes tests were NOT run: {why}."),
        _ => on_kubernetes(None)?,
    }
    Ok(())
}

pub fn in_one_process(filter: Option<&str>) -> Result<()> {
    let path = tools::path_with(&[tools::MINIO, tools::ORAS, tools::POSTGRES, tools::REDIS])?;
    build_tests()?;
    let release = crate::dist::write(&target()?.join("release/scission"), &target()?.join("tmp/dist"))?;
    cargo_on_host("test")
        .args(TARGETS)
        .args(["--", TEST_THREADS])
        .args(filter)
        .env("PATH", path)
        .env("SCISSION_TEST_RELEASE", release)
        .env("SCISSION_TEST_REGISTRY", tools::oci_registry()?)
        .envs(provisions()?)
        .run()
}

pub fn on_kubernetes(filter: Option<&str>) -> Result<()> {
    if let Some(why) = cluster::obstacle() {
        bail!(why);
    }
    // All is built first, since no registry can be reached from the cluster's network.
    let (tests, variables) = (build_tests()?, provisions()?);
    crate::shell::command("bash tests/guests/build.sh").arg(target()?).read()?;
    let cluster = Cluster::start(&target()?.join("release/scission"))?;
    let run = |arguments: &[&str]| {
        cluster.command(&tests)?.args(arguments).env("SCISSION_TEST_ON_KUBERNETES", "1").envs(variables.clone()).run()
    };
    match filter {
        Some(filter) => run(&[filter, "--include-ignored", "--test-threads=1", "--skip=single_process::"]),
        None => {
            run(&["anywhere::", TEST_THREADS])?;
            run(&["containers::", "--ignored", "--test-threads=3"])?;
            // These disturb the whole platform.
            run(&["kubernetes::", "--ignored", "--test-threads=1"])
        }
    }
}

/// Where the tests find the bundles, native Go, and native Python with the wheels that it has installed.
fn provisions() -> Result<[(&'static str, PathBuf); 3]> {
    let native = python::environment(python::TEST_REQUIREMENTS)?;
    let wheels = native.join("wheels");
    if !wheels.exists() {
        let partial = native.join("partial");
        // The older Flask is for the test of a pin.
        for wanted in [&["--requirement", python::TEST_REQUIREMENTS][..], &["flask==2.3.3"]] {
            let download = ["download", "--quiet", "--no-deps", "--only-binary=:all:", "--dest"];
            std::process::Command::new(native.join("bin/pip")).args(download).arg(&partial).args(wanted).run()?;
        }
        std::fs::rename(partial, wheels)?;
    }
    Ok([
        ("SCISSION_TEST_BUNDLES", crate::bundle::make(None)?),
        ("SCISSION_TEST_GO", crate::go::programs()?),
        ("SCISSION_TEST_PYTHON", native),
    ])
}

fn build_tests() -> Result<PathBuf> {
    let messages =
        cargo_on_host("test").args(TARGETS).args(["--no-run", "--message-format=json-render-diagnostics"]).read()?;
    let mut messages = messages.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let tests = messages.find(|message| message["target"]["name"] == "e2e" && message["executable"].is_string());
    Ok(tests.as_ref().and_then(|tests| tests["executable"].as_str()).context("cargo built no e2e tests")?.into())
}
