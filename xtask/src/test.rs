//! `cargo xtask test`

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::{
    cluster::{self, Cluster},
    phase::phase,
    python,
    shell::{Run, cargo_on_host, command, target},
    tools,
};

/// Most tests wait more than they compute.
const TEST_THREADS: &str = "--test-threads=4";
const UNITS: [&str; 2] = ["--lib", "--bin=scission"];
/// The tests that the quick suite runs on a cluster.
const CLUSTER_SMOKE: &str = "tests/e2e/cluster-smoke.txt";
/// The groups of tests that run on a cluster, in order: a prefix of their names, a phase's name, and how many run at
/// once. The last group disturbs the whole platform.
const CLUSTER_GROUPS: [(&str, &str, &str); 3] = [
    ("anywhere::", "functions on the cluster", TEST_THREADS),
    ("containers::", "containers on the cluster", "--test-threads=3"),
    ("kubernetes::", "operating the cluster", "--test-threads=1"),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Suite<'a> {
    /// What CI runs.
    Quick,
    Full,
    /// The tests whose names hold this, slow ones included.
    Matching(&'a str),
}

pub fn everywhere(suite: Suite<'_>) -> Result<()> {
    in_one_process(suite)?;
    match cluster::obstacle() {
        Some(why) if std::env::var_os("CI").is_none() => eprintln!("The Kubernetes tests were NOT run: {why}."),
        _ => on_kubernetes(suite)?,
    }
    Ok(())
}

pub fn in_one_process(suite: Suite<'_>) -> Result<()> {
    let built = phase("build the binary and the tests", build_tests)?;
    let filter = if let Suite::Matching(filter) = suite { Some(filter) } else { None };
    phase("unit tests", || {
        let path = tools::path_with(&[tools::POSTGRES])?;
        cargo_on_host("test")
            .args(UNITS)
            .args(["--no-fail-fast", "--", TEST_THREADS])
            .args(filter)
            .env("PATH", path)
            .run()
    })?;
    let needs_all_packages = suite != Suite::Quick && has_slow_python_tests(&built, filter)?;
    if needs_all_packages {
        phase("Python's native packages", crate::bundle::add_all_wheels)?;
    }
    let mut tests = cargo_on_host("test");
    tests.args(["--test=e2e", "--", TEST_THREADS]).args(filter);
    phase("bundles and tools", || {
        let programs = [tools::MINIO, tools::MONGODB, tools::MYSQL, tools::ORAS, tools::POSTGRES, tools::REDIS];
        tests.env("PATH", tools::path_with_brokers(&programs)?);
        tests.env("SCISSION_TEST_CHROMIUM", tools::chromium()?);
        tests.env("SCISSION_TEST_SERVERS", tools::npm_project("tests/servers")?);
        let pins = if needs_all_packages { python::FULL_PINS } else { python::QUICK_PINS };
        tests.env("SCISSION_TEST_PYTHON_PACKAGES", python::environment_with_wheels(pins, &[])?);
        tests.env("SCISSION_TEST_REGISTRY", tools::oci_registry()?).envs(provisions()?);
        anyhow::Ok(())
    })?;
    if suite != Suite::Quick {
        let write = || crate::dist::write(&target()?.join("release/scission"), &target()?.join("tmp/dist"));
        tests.env("SCISSION_TEST_RELEASE", phase("the release's tarball", write)?);
        tests.env("SCISSION_TEST_GO_PROJECTS", crate::go_projects::prepare()?);
        tests.args(["--include-ignored", "--skip=containers::", "--skip=kubernetes::"]);
    }
    phase("end-to-end tests in one process", || tests.run())
}

fn has_slow_python_tests(tests: &Path, filter: Option<&str>) -> Result<bool> {
    Ok(Command::new(tests).args(["--list", "--ignored"]).args(filter).read()?.contains("python"))
}

pub fn on_kubernetes(suite: Suite<'_>) -> Result<()> {
    if let Some(why) = cluster::obstacle() {
        bail!(why);
    }
    // Everything is built first, since no registry can be reached from the cluster's network.
    let (tests, variables) = phase("build for the cluster", || {
        command("bash tests/guests/build.sh").arg(target()?).read()?;
        // The tests install these from this cache.
        for project in ["tests/jwt", "tests/mcp"] {
            let mut install = command("npm ci --ignore-scripts --no-audit --prefer-offline --loglevel=error --cache");
            install.arg(target()?.join("tmp/npm-cache")).current_dir(tools::npm_project(project)?).run()?;
        }
        anyhow::Ok((build_tests()?, provisions()?))
    })?;
    let servers = tools::npm_project("tests/servers")?;
    let chosen = choose_for_cluster(&tests, suite)?;
    let cluster = Cluster::start(&target()?.join("release/scission"))?;
    for (prefix, name, threads) in CLUSTER_GROUPS {
        let group: Vec<_> = chosen.iter().filter(|test| test.starts_with(prefix)).collect();
        if !group.is_empty() {
            let mut run = cluster.command(&tests)?;
            run.args(["--exact", "--include-ignored", threads]).args(group);
            run.env("SCISSION_TEST_SERVERS", &servers);
            phase(name, || run.env("SCISSION_TEST_ON_KUBERNETES", "1").envs(variables.clone()).run())?;
        }
    }
    phase("stop the cluster", || drop(cluster));
    Ok(())
}

/// Returns the tests' full names.
fn choose_for_cluster(tests: &Path, suite: Suite<'_>) -> Result<Vec<String>> {
    let listing = Command::new(tests).args(["--list", "--format=terse"]).read()?;
    let all: Vec<_> = (listing.lines().filter_map(|line| line.strip_suffix(": test")))
        .filter(|test| CLUSTER_GROUPS.iter().any(|(prefix, ..)| test.starts_with(prefix)))
        .collect();
    let smoke = std::fs::read_to_string(CLUSTER_SMOKE)?;
    let chosen: Vec<_> = match suite {
        Suite::Quick => {
            smoke.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')).collect()
        }
        Suite::Full => all.clone(),
        Suite::Matching(filter) => all.iter().copied().filter(|test| test.contains(filter)).collect(),
    };
    if let Some(unknown) = chosen.iter().find(|test| !all.contains(test)) {
        bail!("{CLUSTER_SMOKE} names {unknown}, which is not a test that runs on a cluster");
    }
    ensure!(!chosen.is_empty(), "no test that runs on a cluster has such a name");
    Ok(chosen.into_iter().map(String::from).collect())
}

/// Where the tests find the bundles, native Go, and native Python with the wheels that it has installed.
fn provisions() -> Result<[(&'static str, PathBuf); 4]> {
    // The older Flask is for the test of a pin.
    let native = python::environment_with_wheels(python::TEST_REQUIREMENTS, &["flask==2.3.3"])?;
    Ok([
        ("SCISSION_TEST_BUNDLES", crate::bundle::make(None)?),
        ("SCISSION_TEST_GO", crate::go::programs()?),
        ("SCISSION_TEST_NODE", tools::install(tools::NODE.0, tools::NODE.1)?.join("bin")),
        ("SCISSION_TEST_PYTHON", native),
    ])
}

fn build_tests() -> Result<PathBuf> {
    let messages = cargo_on_host("test")
        .args(UNITS)
        .args(["--test=e2e", "--no-run", "--message-format=json-render-diagnostics"])
        .read()?;
    let mut messages = messages.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let tests = messages.find(|message| message["target"]["name"] == "e2e" && message["executable"].is_string());
    Ok(tests.as_ref().and_then(|tests| tests["executable"].as_str()).context("cargo built no e2e tests")?.into())
}
