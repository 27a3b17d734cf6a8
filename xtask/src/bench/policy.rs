//! What a route's key and rate limit cost, and whether a route without them is as fast as under an earlier build.
//!
//! A machine's speed drifts, so the routes take short turns, and each is compared with the open route of its own round.

use anyhow::{Result, ensure};

use super::{
    Bench,
    measure::{CONNECTIONS, expect, rate, send},
    process::OnLoadCore,
    scission::{HELLO, Scission, function},
    targets::{self, Row},
};

const ROUNDS: usize = 11;
const ROUND_SECONDS: u32 = 1;
const GUARDED_TARGET: f64 = 0.9;
const KEY: &str = "0123456789abcdef0123456789abcdef";
/// What each guarded route counts by, which is also its path.
const COUNTED_BY: [&str; 2] = ["key", "address"];

/// The rates of one round, in requests per second.
struct Round {
    open: f64,
    guarded: [f64; 2],
    earlier: Option<f64>,
}

pub fn run(bench: &Bench) -> Result<()> {
    let scission = prepare(bench)?;
    let earlier = bench.earlier().map(|earlier| prepare(&earlier)).transpose()?;
    let (_pinned, server) = (OnLoadCore::enter()?, scission.serve()?);
    let earlier_server = earlier.as_ref().map(Scission::serve).transpose()?;
    scission.run(&format!("secret create --name keys --from-literal bench={KEY}"))?;
    for by in COUNTED_BY {
        let policy = format!("--auth-keys keys --rate-limit 10000000/s --rate-limit-by {by}");
        scission.run(&format!("route create --name {by} --function hello --url /{by} {policy}"))?;
        ensure!(send(&server.address, "GET", &format!("/{by}"), "")?.0 == 401, "/{by} does not ask for a key");
    }
    [Some(&server), earlier_server.as_ref()]
        .iter()
        .flatten()
        .try_for_each(|server| expect(&server.address, "/hello", HELLO))?;

    let open = |address: &str| rate(address, "/hello", &[], CONNECTIONS, ROUND_SECONDS);
    let with_key = format!("--header=X-API-Key: {KEY}");
    let guarded = |by| rate(&server.address, &format!("/{by}"), &[&with_key], CONNECTIONS, ROUND_SECONDS);
    let measure_round = |_| {
        let earlier = earlier_server.as_ref().map(|server| open(&server.address)).transpose()?;
        let (open, [by_key, by_address]) = (open(&server.address)?, COUNTED_BY.map(guarded));
        Ok(Round { open, guarded: [by_key?, by_address?], earlier })
    };
    // The first round only warms the servers up.
    let rounds = (0..=ROUNDS).map(measure_round).collect::<Result<Vec<_>>>()?.split_off(1);

    let mut rows = Vec::new();
    for (index, by) in COUNTED_BY.into_iter().enumerate() {
        let pairs = rounds.iter().map(|round| (round.guarded[index], round.open));
        rows.extend(median_row(&format!("A key and a rate limit by {by} vs no policy"), pairs, GUARDED_TARGET));
    }
    let pairs = rounds.iter().filter_map(|round| Some((round.open, round.earlier?)));
    rows.extend(median_row("No policy vs the earlier build", pairs, 1.0));
    targets::print(&rows);
    Ok(())
}

/// A second namespace is there so that the server accounts for CPU time, as one with tenants does.
fn prepare(bench: &Bench) -> Result<Scission> {
    let scission = Scission::new(bench)?;
    let server = scission.serve_on_all_cores(&[])?;
    scission.deploy("hello", &function(HELLO))?;
    scission.deploy_in("neighbour", "idle", &function(HELLO))?;
    server.await_idleness()?;
    Ok(scission)
}

/// Returns the row for the pair of rates with the median ratio, if there are any.
fn median_row(measure: &str, pairs: impl Iterator<Item = (f64, f64)>, target: f64) -> Option<Row> {
    let mut pairs: Vec<_> = pairs.collect();
    pairs.sort_by(|one, other| (one.0 / one.1).total_cmp(&(other.0 / other.1)));
    pairs.get(pairs.len() / 2).map(|(ours, theirs)| Row::rate(measure, *ours, *theirs, Some(target)))
}
