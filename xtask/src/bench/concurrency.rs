//! Many requests in one instance, and WebSockets, compared with the same programs under Node and uvicorn.

use std::{
    path::PathBuf,
    process::Command,
    thread::scope,
    time::{Duration, Instant},
};

use anyhow::Result;

use super::{
    Bench,
    burst::{self, Burst},
    measure::{expect, join},
    postgres::Postgres,
    process::{OnLoadCore, Process, free_address, on_server_core, raise_open_file_limit},
    scission::{Scission, provide_python},
    targets::Row,
    websockets,
};
use crate::{
    python,
    shell::{Run, command},
    tools,
};

const FASTAPI: &str = "tests/bench/concurrency/fastapi";
const POOL_SIZE: usize = 5;
/// Enough callers to keep every core busy, and few enough to fit in one instance.
const COMPUTING_CALLERS: usize = 8;
const FIBONACCI_24: &str = "46368";

const MOST_JAVASCRIPT_MIB: f64 = 64.0;
const MOST_PYTHON_MIB: f64 = 256.0;
const MOST_WEBSOCKETS_MIB: f64 = 250.0;
const MOST_IDLE_CPU_PERCENT: f64 = 1.0;
/// The target: our p99 is at most 1.2 times Node's.
const P99_TARGET: f64 = 1.0 / 1.2;
/// This is less than 2, because the callers share the cores with the server.
const TWO_CORES_TARGET: f64 = 1.5;

/// The Express project, which both Node and Scission serve. Each file serves the path of its own name.
struct Programs {
    scission: Scission,
    node: PathBuf,
    project: PathBuf,
    postgres: Postgres,
}

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    // Scission gives a third of its open files to a port's connections.
    raise_open_file_limit(3 * (websockets::CONNECTIONS + burst::REQUESTS))?;
    let programs = Programs::deploy(bench)?;
    let (ours, nodes) = programs.compare("wait", |server| burst::measure(server, "/wait", || Ok(())))?;
    let mut rows = burst_rows("Express", "Node", [&ours, &nodes], MOST_JAVASCRIPT_MIB, Some(P99_TARGET));
    rows.extend(fastapi_rows(&programs.scission, nodes.p99_ms)?);
    rows.extend(database_rows(&programs)?);
    rows.extend(websocket_rows(&programs)?);
    rows.push(computing_row(&programs.scission)?);
    Ok(rows)
}

impl Programs {
    fn deploy(bench: &Bench) -> Result<Self> {
        let (scission, postgres) = (Scission::new(bench)?, Postgres::new()?);
        let node = tools::install(tools::NODE.0, tools::NODE.1)?.join("bin/node");
        let project = tools::npm_project("tests/bench/concurrency/express")?;
        command("cp -R").arg(&project).arg(scission.directory.path().join("express")).run()?;
        let server = scission.serve_on_all_cores(&[])?;
        scission.run("package create --name express --env nodejs --source-files express")?;
        let database = format!("-e POOL_SIZE={POOL_SIZE} {}", postgres.function_flags());
        for (name, flags) in [("wait", ""), ("query", &database), ("echo", ""), ("compute", "")] {
            scission.run(&format!("function create --name {name} --pkg express --entrypoint {name} {flags}"))?;
            route(&scission, name)?;
        }
        server.await_idleness()?;
        Ok(Self { scission, node, project, postgres })
    }

    /// Measures a program on a new Scission server, and then under Node.
    fn compare<T>(&self, name: &str, measure: impl Fn(&Process) -> Result<T>) -> Result<(T, T)> {
        let _pinned = OnLoadCore::enter()?;
        let ours = measure(&self.scission.serve()?)?;
        let mut node = on_server_core(&self.node);
        node.arg(format!("{name}.js")).current_dir(&self.project).envs(self.postgres.variables());
        node.env("NODE_ENV", "production").env("POOL_SIZE", POOL_SIZE.to_string());
        Ok((ours, measure(&start_with_port(node, "PORT")?)?))
    }
}

fn route(scission: &Scission, name: &str) -> Result<()> {
    scission.run(&format!("route create --function {name} --prefix /{name} --keepprefix")).map(drop)
}

/// Starts a server that reads its port from this variable.
fn start_with_port(mut server: Command, variable: &str) -> Result<Process> {
    let address = free_address()?;
    server.env(variable, address.rsplit(':').next().unwrap_or_default());
    Process::start(&mut server, address, || true)
}

fn burst_rows(app: &str, peer: &str, [ours, theirs]: [&Burst; 2], most_mib: f64, p99_target: Option<f64>) -> Vec<Row> {
    let name = |what| format!("500 waiting requests, {app}: {what} vs {peer}");
    vec![
        Row::less(name("memory added"), "MiB", ours.added_mib, theirs.added_mib, None).at_most(most_mib),
        Row::count(name("refused"), "requests", ours.refused, theirs.refused).at_most(0.0),
        Row::less(name("p50"), "ms", ours.p50_ms, theirs.p50_ms, None),
        Row::less(name("p99"), "ms", ours.p99_ms, theirs.p99_ms, p99_target),
    ]
}

fn fastapi_rows(scission: &Scission, node_p99_ms: f64) -> Result<Vec<Row>> {
    provide_python()?;
    let (native, app) =
        (python::environment_with_wheels(python::QUICK_PINS, &[])?, scission.directory.path().join("fastapi"));
    command("cp -R").arg(FASTAPI).arg(&app).run()?;
    command("cp -R").arg(native.join("wheels")).arg(&app).run()?;
    let server = scission.serve_on_all_cores(&[])?;
    scission.run("function create --name fastapi --source-files fastapi --requests-per-instance 100")?;
    route(scission, "fastapi")?;
    server.await_idleness()?;
    drop(server);

    let _pinned = OnLoadCore::enter()?;
    let ours = burst::measure(&scission.serve()?, "/fastapi", || Ok(()))?;
    let mut uvicorn = on_server_core(native.join("bin/python"));
    uvicorn.args(["-B", "-m", "uvicorn", "--log-level=warning", "main:app"]).current_dir(FASTAPI);
    let theirs = burst::measure(&start_with_port(uvicorn, "UVICORN_PORT")?, "/fastapi", || Ok(()))?;
    let mut rows = burst_rows("FastAPI", "uvicorn", [&ours, &theirs], MOST_PYTHON_MIB, None);
    let name = "500 waiting requests, FastAPI: p99 vs Express under Node";
    rows.push(Row::less(name, "ms", ours.p99_ms, node_p99_ms, Some(P99_TARGET)));
    Ok(rows)
}

fn database_rows(programs: &Programs) -> Result<Vec<Row>> {
    // PostgreSQL shares the load generator's core.
    let database = OnLoadCore::enter().and_then(|_pinned| programs.postgres.start("plain-postgres"))?;
    let measured = programs.compare("query", |server| {
        programs.postgres.counting_clients(|count| {
            let mut peak = 0;
            let burst = burst::measure(server, "/query", || count().map(|clients| peak = clients.max(peak)))?;
            Ok((burst, peak))
        })
    });
    database.quit()?;
    let ((ours, our_peak), (nodes, nodes_peak)) = measured?;
    let mut rows = burst_rows("Express and `pg`", "Node", [&ours, &nodes], MOST_JAVASCRIPT_MIB, Some(P99_TARGET));
    let name = format!("Database connections of {} instances with pools of {POOL_SIZE} vs Node", ours.instances);
    rows.push(Row::count(name, "connections", our_peak, nodes_peak).at_most((ours.instances * POOL_SIZE) as f64));
    Ok(rows)
}

fn websocket_rows(programs: &Programs) -> Result<[Row; 4]> {
    let (ours, nodes) = programs.compare("echo", |server| websockets::measure(server, "/echo"))?;
    let row = |what, unit, of: fn(&websockets::IdleConnections) -> f64| {
        Row::less(format!("5,000 WebSockets: {what} vs Node"), unit, of(&ours), of(&nodes), None)
    };
    Ok([
        row("opening all", "ms", |figures| figures.opening_ms),
        row("memory added", "MiB", |figures| figures.added_mib).at_most(MOST_WEBSOCKETS_MIB),
        row("CPU while idle", "% of a core", |figures| figures.cpu_percent).at_most(MOST_IDLE_CPU_PERCENT),
        row("an echo on each", "ms", |figures| figures.echoing_ms),
    ])
}

fn computing_row(scission: &Scission) -> Result<Row> {
    let rate = |server: Process| {
        computing_rate(&server, Duration::from_secs(1)).and_then(|_| computing_rate(&server, Duration::from_secs(3)))
    };
    let on_two_cores = rate(scission.serve_on_all_cores(&[])?)?;
    let _pinned = OnLoadCore::enter()?;
    let name = "CPU-bound requests to Express on two cores vs one core";
    Ok(Row::rate(name, on_two_cores, rate(scission.serve()?)?, Some(TWO_CORES_TARGET)))
}

/// Returns the requests per second of callers that each send one request after another.
fn computing_rate(server: &Process, duration: Duration) -> Result<f64> {
    let began = Instant::now();
    let call = || {
        (0..)
            .take_while(|_| began.elapsed() < duration)
            .map(|_| expect(&server.address, "/compute", FIBONACCI_24).map(|()| 1.0))
            .sum::<Result<f64>>()
    };
    let answered = scope(|scope| [(); COMPUTING_CALLERS].map(|()| scope.spawn(call)).map(join));
    Ok(answered.into_iter().sum::<Result<f64>>()? / began.elapsed().as_secs_f64())
}
