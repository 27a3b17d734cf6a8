//! Looks for leaks during ten minutes of requests, updates, secret changes and garbage collection.
//! Memory use and the number of file descriptors should not grow.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Bench, measure::expect, scission::Scission};

const MINUTES: u64 = 10;
const FUNCTIONS: u64 = 10;
const REQUESTS_PER_UPDATE: u64 = 200;

fn source(version: u64) -> String {
    format!(
        "const fs = require('fs');
        module.exports = () => {{
            fs.writeFileSync('/tmp/last', fs.readFileSync('/secrets/s/key'));
            console.log('answering with', {version});
            return {{ status: 200, body: '{version}' }};
        }};"
    )
}

pub fn run(bench: &Bench) -> Result<()> {
    let scission = Scission::new(bench)?;
    let server = scission.serve_on_all_cores(&[])?;
    scission.run("secret create --name s --from-literal key=first")?;
    let (began, mut version) = (Instant::now(), 0_u64);
    println!("\n| Minute | Updates | Memory (MiB) | Descriptors |\n|--:|--:|--:|--:|");
    for minute in (2..=MINUTES).step_by(2) {
        while began.elapsed() < Duration::from_secs(minute * 60) || !version.is_multiple_of(FUNCTIONS) {
            let name = format!("f{}", version % FUNCTIONS);
            std::fs::write(scission.directory.path().join("f.js"), source(version))?;
            let verb = if version < FUNCTIONS { format!("create --url /{name} --secret s:s") } else { "update".into() };
            scission.run(&format!("function {verb} --name {name} --code f.js"))?;
            if version.is_multiple_of(FUNCTIONS) {
                scission.run(&format!("secret update --name s --from-literal key=value-{version}"))?;
                scission.run("storage gc --grace 0")?;
            }
            (0..REQUESTS_PER_UPDATE)
                .try_for_each(|_| expect(&server.address, &format!("/{name}"), &version.to_string()))?;
            version += 1;
        }
        // Give the server time to unload the revisions that were just replaced.
        std::thread::sleep(Duration::from_secs(2));
        println!("| {minute} | {version} | {:.0} | {} |", server.memory_mib()?, server.descriptors()?);
    }
    Ok(())
}
