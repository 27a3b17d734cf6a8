//! What state and asynchronous calls cost on the embedded engine, beside hello world, and what the store costs when idle.

use std::{
    fs,
    thread::sleep,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{
    Bench,
    measure::{count_answers, expect, request},
    process::{OnLoadCore, Process},
    scission::{HELLO, Scission, function},
    targets::{self, Row},
};

const ROUNDS: usize = 5;
const ROUND_SECONDS: u32 = 3;
/// Writes that arrive together share a commit, so a disk's latency limits a few connections far more than many.
const CONNECTIONS: u32 = 256;
const READ_TARGET: f64 = 0.7;
const CALL_TARGET: f64 = 0.2;
/// Spare threads end after ten seconds without work, and would take their counts of wake-ups with them.
const SETTLING: Duration = Duration::from_secs(15);
const IDLE: Duration = Duration::from_secs(20);

/// One way to write a function.
struct Form {
    title: &'static str,
    /// The start of its functions' names.
    name: &'static str,
    /// What its functions call their keyspace.
    keyspace: &'static str,
    /// Returns the source of a function that answers with the value of an expression.
    source: fn(&str) -> String,
}

const FORMS: [Form; 2] = [
    Form {
        title: "`fetch`",
        name: "fetch",
        keyspace: "env.STATE",
        source: |body| format!("export default {{ fetch: async (request, env) => new Response({body}) }};"),
    },
    Form {
        title: "Fission-style",
        name: "fission",
        keyspace: "state",
        source: |body| {
            format!("import state from 'scission:state'; export default async () => ({{ status: 200, body: {body} }});")
        },
    },
];

/// The rates of one round, in requests or calls per second.
struct Round {
    hello: f64,
    reads: f64,
    calls: f64,
    writes: f64,
}

pub fn run(bench: &Bench) -> Result<()> {
    let (scission, stateless) = (Scission::new(bench)?, Scission::new(bench)?);
    let server = scission.serve_on_all_cores(&[])?;
    FORMS.iter().try_for_each(|form| deploy(&scission, form))?;
    scission.run("mqtrigger create --name idle --function fetch-hello --topic idle")?;
    server.await_idleness()?;
    drop(server);
    let server = stateless.serve_on_all_cores(&[])?;
    stateless.deploy("hello", &function(HELLO))?;
    server.await_idleness()?;
    drop(server);

    let _pinned = OnLoadCore::enter()?;
    let (server, mut rows) = (scission.serve()?, Vec::new());
    for form in &FORMS {
        expect(&server.address, &format!("/{}-write", form.name), HELLO)?;
        expect(&server.address, &format!("/{}-read", form.name), HELLO)?;
        // Each write in flight has an instance. Started all at once, the last would pass wrk's timeout.
        for connections in (CONNECTIONS / 8..CONNECTIONS).step_by(CONNECTIONS as usize / 8) {
            count_answers(&server.address, &format!("/{}-write", form.name), connections, 1)?;
        }
        // The first round only warms the server up.
        let mut rounds = (0..=ROUNDS).map(|_| measure_round(&scission, &server, form)).collect::<Result<Vec<_>>>()?;
        rounds.remove(0);
        let mut row = |what: &str, rate: fn(&Round) -> f64, target| {
            rounds.sort_by(|one, other| (rate(one) / one.hello).total_cmp(&(rate(other) / other.hello)));
            let median = &rounds[ROUNDS / 2];
            Row::rate(format!("{}: {what} vs hello", form.title), rate(median), median.hello, target)
        };
        rows.extend([
            row("reading one key", |round| round.reads, Some(READ_TARGET)),
            row("asynchronous calls, accepted and run,", |round| round.calls, Some(CALL_TARGET)),
            row("writing one key", |round| round.writes, None),
        ]);
    }
    drop(server);
    rows.extend(idle_rows(&scission, &stateless)?);
    targets::print(&rows);
    Ok(())
}

fn deploy(scission: &Scission, Form { name, keyspace, source, .. }: &Form) -> Result<()> {
    let shared = format!("--state-keyspace {name}");
    for (role, body, flags) in [
        ("hello", format!("{HELLO:?}"), "--async"),
        ("read", format!("await {keyspace}.get('greeting')"), &*shared),
        ("write", format!("(await {keyspace}.put('greeting', {HELLO:?}), {HELLO:?})"), &*shared),
    ] {
        fs::write(scission.directory.path().join(format!("{name}-{role}.js")), source(&body))?;
        scission.run(&format!("function create --code {name}-{role}.js --url /{name}-{role} {flags}"))?;
    }
    let route = format!("route create --name {name}-later --function {name}-hello --url /{name}-later");
    scission.run(&format!("{route} --invocation-mode async")).map(drop)
}

fn measure_round(scission: &Scission, server: &Process, form: &Form) -> Result<Round> {
    let path = |role: &str| format!("/{}-{role}", form.name);
    let rate = |role: &str, finish: &dyn Fn() -> Result<()>| {
        server.await_idleness()?;
        let began = Instant::now();
        let answers = count_answers(&server.address, &path(role), CONNECTIONS, ROUND_SECONDS)?;
        finish().map(|()| answers / began.elapsed().as_secs_f64())
    };
    let round = Round {
        hello: rate("hello", &|| Ok(()))?,
        reads: rate("read", &|| Ok(()))?,
        calls: rate("later", &|| await_backlog(scission, server, &path("later")))?,
        writes: rate("write", &|| Ok(()))?,
    };
    let dead: Value = serde_json::from_str(&scission.run("function dlq list -o json")?)?;
    ensure!(dead["items"].as_array().is_some_and(Vec::is_empty), "some asynchronous calls failed: {dead}");
    Ok(round)
}

/// Calls begin in the order in which they were accepted, so the backlog has drained once one more has run.
fn await_backlog(scission: &Scission, server: &Process, path: &str) -> Result<()> {
    let accepted: Value = serde_json::from_str(&request(&server.address, "GET", path, "")?)?;
    let id = accepted["invocationId"].as_str().context("an asynchronous call got no id")?;
    loop {
        let status: Value = serde_json::from_str(&scission.run(&format!("function invocation --id {id} -o json"))?)?;
        match status["state"].as_str() {
            Some("succeeded") => return Ok(()),
            state => ensure!(matches!(state, Some("queued" | "running")), "an asynchronous call failed: {status}"),
        }
        sleep(Duration::from_millis(20));
    }
}

/// Compares a server that has a trigger, and a call and an expiry still to come, with one that has never used its store.
fn idle_rows(scission: &Scission, stateless: &Scission) -> Result<[Row; 2]> {
    let servers = [scission.serve()?, stateless.serve()?];
    scission.run("function test --name fetch-hello --async --delay 1h")?;
    scission.run("function state set --name fetch-read --key expiring --value 1 --ttl 1h")?;
    expect(&servers[0].address, "/fetch-read", HELLO)?;
    expect(&servers[1].address, "/hello", HELLO)?;
    sleep(SETTLING);

    let sample = |server: &Process| anyhow::Ok([server.cpu_ticks()?, server.wake_ups()?]);
    let before = [sample(&servers[0])?, sample(&servers[1])?];
    sleep(IDLE);
    let after = [sample(&servers[0])?, sample(&servers[1])?];
    let row = |what: &str, unit, field: usize| {
        let growth = |server: usize| after[server][field].saturating_sub(before[server][field]);
        let [ours, theirs] = [0, 1].map(|server| growth(server) as f64 / IDLE.as_secs_f64());
        Row::less(format!("Idle: {what} vs a server with an empty store"), unit, ours, theirs, None)
    };
    // A tick is a hundredth of a second, so ticks in a second are a percentage.
    Ok([row("CPU", "% of a core", 0), row("wake-ups", "per second", 1)])
}
