//! Compares the built-in bcrypt and argon2 with the native addons under Node, on the same packages.

use std::fs;

use anyhow::Result;

use super::{
    Bench,
    measure::{expect, median, milliseconds, print_ratio, request},
    peers,
    scission::Scission,
};
use crate::{
    shell::{Run, command},
    tools,
};

const TARGET: f64 = 3.0;
/// Each has its package's default cost.
const HASHES: [(&str, &str); 2] = [
    ("bcrypt", "hash('secret', '$2b$10$abcdefghijklmnopqrstuu')"),
    ("argon2", "hash('secret', { salt: Buffer.alloc(16) })"),
];

pub fn run(bench: &Bench) -> Result<()> {
    let (scission, project) = (Scission::new(bench)?, tools::npm_project("tests/bench/passwords")?);
    let (server, app) = (scission.serve()?, scission.directory.path().join("app"));
    command("cp -R").arg(project).arg(&app).run()?;
    for (name, call) in HASHES {
        let file = app.join(format!("{name}.js"));
        fs::write(
            &file,
            format!("module.exports = async () => ({{ status: 200, body: await require('{name}').{call} }})"),
        )?;
        scission.run(&format!("function create --name {name} --source-files app --entrypoint {name} --url /{name}"))?;
        server.await_idleness()?;
        let express = peers::express(bench, false)?;
        peers::specialize(&express, &file)?;
        let expected = request(&express.address, "GET", "/", "")?;
        let timed = |address: &str, path: &str| median(11, || milliseconds(|| expect(address, path, &expected)));
        let (ours, nodes) = (timed(&server.address, &format!("/{name}"))?, timed(&express.address, "/")?);
        let what = format!("{name}: {ours:.0} ms, and {nodes:.0} ms under Node");
        print_ratio(&what, ours / nodes, &format!("at most {TARGET}×"), ours / nodes <= TARGET);
    }
    Ok(())
}
