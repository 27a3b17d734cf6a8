//! Memory per function, the time to create one, and how the server scales from 1,000 functions to 10,000.

use std::ops::Range;

use anyhow::Result;

use super::{
    Bench,
    measure::{expect, join, median, milliseconds},
    peers,
    process::OnLoadCore,
    scission::{Scission, function},
    targets::Row,
};
use crate::shell::{Run, command};

const SIZES: [usize; 2] = [1000, 10_000];
/// At each size, this many of the last functions are created one at a time and timed.
const TIMED: usize = 51;
const SAMPLED: usize = 501;
const FILLING_THREADS: usize = 4;
/// The cache must be large enough for every function's snapshot.
const FLAGS: [&str; 1] = ["--max-cache-mib=20480"];
/// The target: a figure at 10,000 functions is at most 1.2 times the figure at 1,000.
const SCALING_TARGET: f64 = 1.0 / 1.2;

struct Figures {
    create_ms: f64,
    restart_ms_each: f64,
    cold_ms: f64,
    warm_ms: f64,
}

fn text(index: usize) -> String {
    format!("function {index}")
}

fn create(scission: &Scission, index: usize) -> Result<()> {
    scission.deploy(&format!("f{index}"), &function(&text(index)))
}

fn call(address: &str, index: usize) -> Result<()> {
    expect(address, &format!("/f{index}"), &text(index))
}

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    let scission = Scission::new(bench)?;
    let few = grow(&scission, 0..SIZES[0])?;
    let (ours_mib, express_mib, express_ms) = {
        let _pinned = OnLoadCore::enter()?;
        let express = peers::express(bench, false)?;
        peers::specialize(&express, &scission.directory.path().join("f0.js"))?;
        expect(&express.address, "/", &text(0))?;
        let express_mib = express.memory_mib()?;
        drop(express);
        (mib_per_function(&scission)?, express_mib, median(11, || Ok(peers::express(bench, false)?.start_ms))?)
    };
    let many = grow(&scission, SIZES[0]..SIZES[1])?;
    let scaled = |what, of: fn(&Figures) -> f64| {
        Row::less(format!("{what} among 10,000 vs among 1,000"), "ms", of(&many), of(&few), Some(SCALING_TARGET))
    };
    Ok(vec![
        Row::less("Memory for each of 1,000 warm functions vs Express", "MiB", ours_mib, express_mib, Some(50.0)),
        Row::less("Create to first answer vs starting Express", "ms", few.create_ms, express_ms, Some(1.0)),
        scaled("Warm latency", |figures| figures.warm_ms),
        scaled("Cold latency", |figures| figures.cold_ms),
        scaled("Create time", |figures| figures.create_ms),
        scaled("Restart time per function", |figures| figures.restart_ms_each),
    ])
}

fn mib_per_function(scission: &Scission) -> Result<f64> {
    let server = scission.serve_with(&FLAGS)?;
    server.await_idleness()?;
    call(&server.address, 0)?;
    let before = server.memory_mib()?;
    (1..SIZES[0]).try_for_each(|index| call(&server.address, index))?;
    Ok((server.memory_mib()? - before) / (SIZES[0] - 1) as f64)
}

/// Adds the functions in this range, each with a route, and then measures the server with all its functions.
fn grow(scission: &Scission, Range { start, end }: Range<usize>) -> Result<Figures> {
    let server = scission.serve_on_all_cores(&FLAGS)?;
    std::thread::scope(|scope| {
        let fill =
            |first| move || (first..end - TIMED).step_by(FILLING_THREADS).try_for_each(|index| create(scission, index));
        let threads: Vec<_> = (start..start + FILLING_THREADS).map(|first| scope.spawn(fill(first))).collect();
        threads.into_iter().try_for_each(join)
    })?;
    server.await_idleness()?;
    drop(server);
    // Flush the snapshots now, so that disk writes do not slow the measurements.
    command("sync").run()?;

    let _pinned = OnLoadCore::enter()?;
    let (server, mut next) = (scission.serve_with(&FLAGS)?, end - TIMED..);
    server.await_idleness()?;
    let create_ms = median(TIMED, || {
        let index = next.next().unwrap_or(0);
        milliseconds(|| create(scission, index).and_then(|()| call(&server.address, index)))
    })?;
    drop(server);
    let restart_ms_each = median(5, || Ok(scission.serve_with(&FLAGS)?.start_ms))? / end as f64;
    let server = scission.serve_with(&FLAGS)?;
    server.await_idleness()?;
    let latency = || {
        let mut sample = (0..SAMPLED).map(|place| place * end / SAMPLED);
        median(SAMPLED, || milliseconds(|| call(&server.address, sample.next().unwrap_or(0))))
    };
    Ok(Figures { create_ms, restart_ms_each, cold_ms: latency()?, warm_ms: median(9, latency)? })
}
