//! Compares Python functions with Flask under the bjoern server.

use std::fs;

use anyhow::Result;

use super::{
    Bench,
    measure::{self, print_ratio},
    process::{OnLoadCore, Process, free_address, on_server_core},
    scission::{Scission, provide_python},
};
use crate::python;

/// Each function's name, source and target throughput as a multiple of bjoern's. All respond with "Hello, you".
const FUNCTIONS: [(&str, &str, f64); 2] = [
    ("plain", "def main():\n    return 'Hello, you'\n", 1.0),
    ("request", "from flask import request\ndef main():\n    return 'Hello, ' + request.args['name']\n", 0.3),
];

pub fn run(bench: &Bench) -> Result<()> {
    provide_python()?;
    let (native, scission) = (python::environment("tests/bench/requirements.txt")?, Scission::new(bench)?);
    let file = |name| scission.directory.path().join(format!("{name}.py"));
    let server = scission.serve_on_all_cores(&[])?;
    for (name, source, _) in FUNCTIONS {
        fs::write(file(name), source)?;
        scission.run(&format!("function create --code {name}.py --url /{name}"))?;
    }
    drop(server);

    let _pinned = OnLoadCore::enter()?;
    println!("\n| Python function | Requests/s | p99 (ms) | Flask under bjoern: requests/s | p99 (ms) |");
    println!("|---|--:|--:|--:|--:|");
    let mut ratios = Vec::new();
    for (name, _, target) in FUNCTIONS {
        let path = format!("/{name}?name=you");
        let ours = measure::under_load(&scission.serve()?.address, &path)?;

        let (address, mut flask) = (free_address()?, on_server_core(native.join("bin/python")));
        flask.args(["-B", "tests/bench/flask_server.py"]).arg(file(name)).arg(&address);
        let flask = Process::start(&mut flask, address, || true)?;
        measure::expect(&flask.address, "/?name=you", "Hello, you")?;
        let theirs = measure::under_load(&flask.address, "/?name=you")?;
        println!(
            "| {name} | {:.0} | {:.2} | {:.0} | {:.2} |",
            ours.per_second, ours.p99_ms, theirs.per_second, theirs.p99_ms
        );
        ratios.push((name, ours.per_second / theirs.per_second, target));
    }
    for (name, ratio, target) in ratios {
        print_ratio(&format!("Throughput vs bjoern, {name}"), ratio, &format!("at least {target}×"), ratio >= target);
    }
    Ok(())
}
