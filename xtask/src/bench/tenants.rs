//! Measures a well-behaved function, first alone and then while another namespace's functions run busy loops.

use std::{io::Write, net::TcpStream, thread::sleep, time::Duration};

use anyhow::{Result, ensure};

use super::{
    Bench,
    measure::{expect, milliseconds, under_load},
    process::OnLoadCore,
    scission::{Scission, function},
};

const SPINNERS: usize = 16;
const REQUESTS: usize = 2000;
const MOST_ADDED_MS: f64 = 10.0;

pub fn run(bench: &Bench) -> Result<()> {
    let (_pinned, scission) = (OnLoadCore::enter()?, Scission::new(bench)?);
    let server = scission.serve()?;
    scission.deploy("good", &function("good"))?;
    std::fs::write(
        scission.directory.path().join("spin.js"),
        "module.exports = () => { console.log('spinning'); for (;;); }",
    )?;
    for index in 0..SPINNERS {
        scission.run(&format!(
            "function create -n bad --name s{index} --code spin.js --url /bad/{index} --fntimeout 600"
        ))?;
    }
    let measure = || {
        // The pauses vary, so that requests come at every point of a busy loop's time slice.
        let paced = (0..REQUESTS).map(|index| {
            sleep(Duration::from_micros(1000 + index as u64 * 137 % 4000));
            milliseconds(|| expect(&server.address, "/good", "good"))
        });
        let mut times = paced.collect::<Result<Vec<_>>>()?;
        times.sort_by(f64::total_cmp);
        anyhow::Ok((times[REQUESTS * 99 / 100], under_load(&server.address, "/good")?))
    };
    let alone = measure()?;
    let mut callers = Vec::new();
    for index in 0..SPINNERS {
        callers.push(TcpStream::connect(&server.address)?);
        write!(callers[index], "GET /bad/{index} HTTP/1.1\r\nHost: bench\r\n\r\n")?;
    }
    let beside = measure()?;
    for index in 0..SPINNERS {
        ensure!(
            scission.run(&format!("function log -n bad --name s{index}"))?.ends_with("spinning"),
            "function s{index} is not running its busy loop"
        );
    }

    println!("\n| | One at a time: p99 (ms) | Saturated: requests/s | p99 (ms) |\n|---|--:|--:|--:|");
    for (name, (p99_ms, load)) in [("Alone", &alone), ("With 16 busy loops", &beside)] {
        println!("| {name} | {p99_ms:.2} | {:.0} | {:.2} |", load.per_second, load.p99_ms);
    }
    let added = (beside.0 - alone.0).max(beside.1.p99_ms - alone.1.p99_ms);
    println!(
        "\nAdded to the p99: {added:.2} ms (target: at most {MOST_ADDED_MS}; {})",
        if added <= MOST_ADDED_MS { "met" } else { "MISSED" }
    );
    Ok(())
}
