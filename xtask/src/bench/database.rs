//! Compares a function that makes one `SELECT` over TLS, on a kept connection, with the same code under Node.

use anyhow::Result;

use super::{
    Bench,
    measure::{expect, under_load},
    peers,
    postgres::Postgres,
    process::{OnLoadCore, Process, free_address, on_server_core},
    scission::Scission,
    targets::{self, Row},
};
use crate::{
    shell::{Run, command},
    tools,
};

const ROW: &str = r#"{"id":7,"name":"tea"}"#;
const TARGET: f64 = 0.5;

pub fn run(bench: &Bench) -> Result<()> {
    let (node, project) =
        (tools::install(tools::NODE.0, tools::NODE.1)?.join("bin/node"), tools::npm_project("tests/bench/select")?);
    let (scission, postgres) = (Scission::new(bench)?, Postgres::new()?);
    postgres.copy_authority(&project)?;

    let server = scission.serve_on_all_cores(&[])?;
    command("cp -R").arg(&project).arg(scission.directory.path().join("select")).run()?;
    scission.run(&format!("function create --source-files select --url /select {}", postgres.function_flags()))?;
    server.await_idleness()?;
    drop(server);

    // PostgreSQL shares the load generator's core.
    let _pinned = OnLoadCore::enter()?;
    let database = postgres.start("postgres")?;
    let rate = |server: Process| {
        expect(&server.address, "/select", ROW)?;
        under_load(&server.address, "/select").map(|load| load.per_second)
    };
    let function = project.join("index.js");
    let under_node = |script| {
        let (address, mut node) = (free_address()?, on_server_core(&node));
        node.args([script, address.as_str()]).arg(&function).envs(postgres.variables()).env("NODE_ENV", "production");
        Process::start(node.current_dir(&bench.project), address, || true)
    };
    let (ours, bare) = (rate(scission.serve()?)?, rate(under_node("http-server.mjs")?)?);
    let express = under_node("express-server.mjs")?;
    peers::specialize(&express, &function)?;
    targets::print(&[
        Row::rate("One `SELECT` over TLS vs Node 22 with Express", ours, rate(express)?, Some(TARGET)),
        Row::rate("One `SELECT` over TLS vs Node 22 with `node:http`", ours, bare, Some(TARGET)),
    ]);
    database.quit()
}
