//! `cargo xtask bench` compares Scission with other servers, in one run, over HTTP. Each server has one core
//! and the load generator has another. docs/performance.md describes the method.

mod burst;
mod cold;
mod concurrency;
mod database;
mod density;
mod durable;
mod earlier;
mod flood;
mod go;
pub mod kubernetes;
mod measure;
mod npm;
mod passwords;
mod peers;
mod policy;
mod postgres;
mod process;
mod python;
mod scission;
mod soak;
mod targets;
mod tenants;
mod warm;
mod websockets;

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::{
    shell::{Run, command},
    tools,
};

pub struct Bench {
    binary: PathBuf,
    /// A copy of tests/bench, with its packages installed.
    project: PathBuf,
}

impl Bench {
    /// Returns the same benchmark for the earlier build that `SCISSION_BENCH_EARLIER` names, if it names one.
    fn earlier(&self) -> Option<Self> {
        Some(Self { binary: std::env::var_os("SCISSION_BENCH_EARLIER")?.into(), project: self.project.clone() })
    }
}

type Part = (&'static str, fn(&Bench) -> Result<()>);

const PARTS: [Part; 12] = [
    ("targets", targets::run),
    ("npm", npm::run),
    ("database", database::run),
    ("durable", durable::run),
    ("passwords", passwords::run),
    ("python", python::run),
    ("go", go::run),
    ("kubernetes", kubernetes::run),
    ("tenants", tenants::run),
    ("flood", flood::run),
    ("policy", policy::run),
    ("soak", soak::run),
];

/// These run only when they are named: `earlier` needs a second build, and the rest are the parts of `targets`, with no chart.
const NAMED_PARTS: [Part; 5] = [
    ("earlier", earlier::run),
    ("cold", |bench| cold::rows(bench).map(|rows| targets::print(&rows))),
    ("warm", |bench| warm::rows(bench).map(|rows| targets::print(&rows))),
    ("density", |bench| density::rows(bench).map(|rows| targets::print(&rows))),
    ("concurrency", |bench| concurrency::rows(bench).map(|rows| targets::print(&rows))),
];

pub fn run(only: Option<&str>) -> Result<()> {
    let parts: Vec<_> = PARTS.into_iter().chain(NAMED_PARTS.into_iter().filter(|_| only.is_some())).collect();
    let names: Vec<_> = parts.iter().map(|(name, _)| *name).collect();
    ensure!(
        only.is_none_or(|only| names.contains(&only)),
        "the benchmark has no such part; choose one of: {}",
        names.join(", ")
    );
    ensure!(std::thread::available_parallelism()?.get() >= 2, "the benchmark needs two cores");
    let binary =
        std::env::var_os("SCISSION_BENCH_BINARY").map_or_else(crate::dist::build_binary, |path| Ok(path.into()))?;
    let bench = Bench { binary, project: tools::npm_project("tests/bench")? };

    let cpu = std::fs::read_to_string("/proc/cpuinfo")?;
    let model =
        cpu.lines().find_map(|line| line.strip_prefix("model name")?.split(": ").nth(1)).unwrap_or("unknown CPU");
    println!("{model}; Node {}", command("node --version").read()?);
    parts.iter().filter(|(name, _)| only.is_none_or(|only| only == *name)).try_for_each(|(_, run)| run(&bench))
}
