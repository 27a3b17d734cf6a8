//! Throughput and latency of functions that are already loaded.
//!
//! The workerd rows compare different code: Scission runs a Fission-style handler, and workerd runs a `fetch` handler.

use std::fs;

use anyhow::{Result, ensure};

use super::{
    Bench,
    measure::{Load, expect, request, under_load, under_posts},
    peers,
    process::{OnLoadCore, Process, free_address, on_server_core},
    scission::{BUSY, HELLO, Scission, function},
    targets::Row,
};
use crate::shell::{Run, command, target};

const ORDER: &str = r#"{"id":7,"customer":"Example Ltd","items":[{"sku":"a-1","count":2},{"sku":"b-2","count":3}]}"#;
const RECEIPT: &str = r#"{"id":7,"lines":2}"#;
const POST: &str = "module.exports = async ({ request: { body } }) => ({ status: 200, body: { id: body.id, lines: body.items.length } });";
const WORKERD_POST: &str =
    "{ const body = await request.json(); return Response.json({ id: body.id, lines: body.items.length }) }";
const COMPONENT_BODY: &str = "hello from a component";

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    let guests = command("bash tests/guests/build.sh").arg(target()?).read()?;
    command("cargo build --locked --release --package=scission-bare-hyper").run()?;
    let scission = Scission::new(bench)?;
    let file = |name| scission.directory.path().join(format!("{name}.js"));
    let server = scission.serve_on_all_cores(&[])?;
    scission.deploy("hello", &function(HELLO))?;
    scission.deploy("busy", BUSY)?;
    fs::write(file("post"), POST)?;
    scission.run("function create --code post.js --url /post --method POST")?;
    scission.run("function create --name once --code hello.js --url /once --onceonly")?;
    fs::copy(format!("{guests}/examples/component.wasm"), scission.directory.path().join("component.wasm"))?;
    scission.run("function create --code component.wasm --url /component")?;
    server.await_idleness()?;
    let on_two_cores = under_load(&server.address, "/busy")?;
    drop(server);

    let get = |server: &Process, path, text| {
        expect(&server.address, path, text).and_then(|()| under_load(&server.address, path))
    };
    let post = |server: &Process, path| {
        ensure!(request(&server.address, "POST", path, ORDER)? == RECEIPT, "POST {path} returned the wrong body");
        under_posts(&server.address, path, ORDER)
    };
    let express =
        |name| peers::express(bench, false).and_then(|server| peers::specialize(&server, &file(name)).map(|()| server));
    let _pinned = OnLoadCore::enter()?;
    let (server, mut rows) = (scission.serve()?, Vec::new());
    let mut compare = |what, ours: &Load, peers: [(&str, f64, Load); 2]| {
        for (peer, target, theirs) in peers {
            rows.push(Row::rate(format!("{what} vs {peer}"), ours.per_second, theirs.per_second, Some(target)));
            rows.push(Row::less(format!("{what}, p99 vs {peer}"), "ms", ours.p99_ms, theirs.p99_ms, Some(1.0)));
        }
    };
    let hello = get(&server, "/hello", HELLO)?;
    let once = get(&server, "/once", HELLO)?;
    let workerd = get(&peers::workerd(bench, &format!("new Response({HELLO:?})"))?, "/", HELLO)?;
    compare(
        "Warm Fission-style hello",
        &hello,
        [("workerd", 1.25, workerd), ("Express", 3.0, get(&express("hello")?, "/", HELLO)?)],
    );
    let (ours, workerd) = (post(&server, "/post")?, post(&peers::workerd(bench, WORKERD_POST)?, "/")?);
    compare(
        "Warm Fission-style JSON POST",
        &ours,
        [("workerd", 1.25, workerd), ("Express", 3.0, post(&express("post")?, "/")?)],
    );

    let address = free_address()?;
    let mut hyper = on_server_core(target()?.join("release/scission-bare-hyper"));
    let hyper = get(&Process::start(hyper.args([&address, COMPONENT_BODY]), address, || true)?, "/", COMPONENT_BODY)?;
    let (component, on_one_core) = (get(&server, "/component", COMPONENT_BODY)?, under_load(&server.address, "/busy")?);
    rows.extend([
        Row::rate("`--onceonly` hello vs our warm hello", once.per_second, hello.per_second, Some(0.4)),
        Row::rate("A stock `wasi:http` component vs bare hyper", component.per_second, hyper.per_second, Some(0.5)),
        Row::rate(
            "A CPU-bound function on two cores vs one core",
            on_two_cores.per_second,
            on_one_core.per_second,
            None,
        ),
    ]);
    Ok(rows)
}
