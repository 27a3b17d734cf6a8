//! Measures hello world alone, and beside a flood of short requests to another namespace.

use std::{
    thread::{scope, sleep},
    time::{Duration, Instant},
};

use anyhow::Result;

use super::{
    Bench,
    measure::{CONNECTIONS, count_answers, expect, join, milliseconds, rate},
    process::{OnLoadCore, raise_open_file_limit},
    scission::{BUSY, HELLO, Scission, function},
};

/// The title, path and connections of each flood.
const FLOODS: [(&str, &str, u32); 2] =
    [("Beside 2,000 connections to hello world", "/short", 2000), ("Beside 500 connections to a loop", "/busy", 500)];
/// A flood has this long to open its connections.
const ONSET_SECONDS: u32 = 2;
const MEASURE_SECONDS: u32 = 3;
/// Under a flood, a request may take longer than wrk allows by default.
const PATIENT: &[&str] = &["--timeout=30s"];

struct Figures {
    p50_ms: f64,
    p99_ms: f64,
    per_second: f64,
}

pub fn run(bench: &Bench) -> Result<()> {
    raise_open_file_limit(4096)?;
    println!(
        "\n| Build | Hello world | One at a time: p50 (ms) | p99 (ms) | Saturated: requests/s | The flood: requests/s |"
    );
    println!("|---|---|--:|--:|--:|--:|");
    measure_build("This", bench)?;
    bench.earlier().map_or(Ok(()), |earlier| measure_build("Earlier", &earlier))
}

fn measure_build(build: &str, bench: &Bench) -> Result<()> {
    let scission = Scission::new(bench)?;
    let server = scission.serve_on_all_cores(&[])?;
    scission.deploy("hello", &function(HELLO))?;
    scission.deploy_in("flooded", "short", &function(HELLO))?;
    scission.deploy_in("flooded", "busy", BUSY)?;
    server.await_idleness()?;
    drop(server);

    let (_pinned, server) = (OnLoadCore::enter()?, scission.serve()?);
    let print = |title: &str, Figures { p50_ms, p99_ms, per_second }, flood: &str| {
        println!("| {build} | {title} | {p50_ms:.2} | {p99_ms:.2} | {per_second:.0} | {flood} |");
    };
    expect(&server.address, "/hello", HELLO)?;
    print("Alone", measure(&server.address)?, "");
    for (title, path, connections) in FLOODS {
        count_answers(&server.address, path, 1, 1)?;
        let (figures, flood) = scope(|scope| {
            // The flood lasts a second longer, since each measurement overruns by its last request.
            let seconds = ONSET_SECONDS + 2 * MEASURE_SECONDS + 1;
            let address = &server.address;
            let flood = scope.spawn(move || rate(address, path, PATIENT, connections, seconds));
            sleep(Duration::from_secs(ONSET_SECONDS.into()));
            (measure(address), join(flood))
        });
        print(title, figures?, &format!("{:.0}", flood?));
        server.await_idleness()?;
    }
    Ok(())
}

fn measure(address: &str) -> Result<Figures> {
    let (end, mut times) = (Instant::now() + Duration::from_secs(MEASURE_SECONDS.into()), Vec::new());
    while Instant::now() < end {
        // The pauses vary, so that requests come at every point of the flood's time slices.
        sleep(Duration::from_micros(500 + times.len() as u64 * 137 % 2000));
        times.push(milliseconds(|| expect(address, "/hello", HELLO))?);
    }
    times.sort_by(f64::total_cmp);
    let [p50_ms, p99_ms] = [50, 99].map(|percent| times[times.len() * percent / 100]);
    Ok(Figures { p50_ms, p99_ms, per_second: rate(address, "/hello", PATIENT, CONNECTIONS, MEASURE_SECONDS)? })
}
