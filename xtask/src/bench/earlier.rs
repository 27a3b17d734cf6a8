//! Whether a warm hello world has become slower than under an earlier build, which `SCISSION_BENCH_EARLIER` names.
//!
//! A machine's speed drifts by more than the few percent that matter here. So both servers run at the same time on the
//! same core, and are compared by the CPU time that a request takes.

use std::thread::scope;

use anyhow::{Context, Result};

use super::{
    Bench,
    measure::{cpu_micros_per_request, expect, join},
    process::OnLoadCore,
    scission::{HELLO, Scission, function},
    targets::{self, Row},
};

const ROUNDS: usize = 5;

pub fn run(bench: &Bench) -> Result<()> {
    let earlier = bench.earlier().context("set SCISSION_BENCH_EARLIER to an earlier build")?;
    let builds = [Scission::new(bench)?, Scission::new(&earlier)?];
    for build in &builds {
        let server = build.serve_on_all_cores(&[])?;
        build.deploy("hello", &function(HELLO))?;
        build.deploy("fetch", &format!("export default {{ fetch: () => new Response({HELLO:?}) }};"))?;
        server.await_idleness()?;
    }
    let _pinned = OnLoadCore::enter()?;
    let mut rows = Vec::new();
    for (form, path) in [("Fission-style", "/hello"), ("`fetch`", "/fetch")] {
        let mut rounds = (0..ROUNDS).map(|_| measure_together(&builds, path)).collect::<Result<Vec<_>>>()?;
        rounds.sort_by(|one, other| (one[0] / one[1]).total_cmp(&(other[0] / other[1])));
        let [ours, theirs] = rounds[ROUNDS / 2];
        rows.push(Row::less(
            format!("Warm {form} hello: CPU time vs the earlier build"),
            "µs",
            ours,
            theirs,
            Some(1.0),
        ));
    }
    targets::print(&rows);
    Ok(())
}

fn measure_together([one, other]: &[Scission; 2], path: &str) -> Result<[f64; 2]> {
    let servers = [one.serve()?, other.serve()?];
    servers.iter().try_for_each(|server| expect(&server.address, path, HELLO))?;
    let [ours, theirs] =
        scope(|scope| servers.each_ref().map(|server| scope.spawn(|| cpu_micros_per_request(server, path))).map(join));
    Ok([ours?, theirs?])
}
