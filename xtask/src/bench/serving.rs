//! Cold start, warm throughput and memory, for a JavaScript hello world.

use anyhow::Result;

use super::{
    Bench,
    measure::{Load, expect, median, milliseconds, print_ratio, under_load},
    peers,
    process::Process,
    scission::Scission,
};

const HELLO: &str = "Hello, world!";
const COLD_STARTS: usize = 11;
const FUNCTIONS: usize = 200;

struct Figures {
    cold_ms: f64,
    warm: Load,
    mib_per_function: f64,
}

pub fn function(text: &str) -> String {
    format!("module.exports = async () => ({{ status: 200, body: {text:?} }});")
}

fn distinct_texts() -> Vec<String> {
    (0..FUNCTIONS).map(|index| format!("function {index}")).collect()
}

pub fn run(bench: &Bench) -> Result<()> {
    let _pinned = super::process::OnLoadCore::enter()?;
    let all = [("Scission", scission(bench)?), ("Node and Express", express(bench)?), ("workerd", workerd(bench)?)];
    println!("\n| | Cold start (ms) | Warm requests/s | p99 (ms) | MiB per function |\n|---|--:|--:|--:|--:|");
    for (name, Figures { cold_ms, warm: Load { per_second, p99_ms }, mib_per_function }) in &all {
        println!("| {name} | {cold_ms:.2} | {per_second:.0} | {p99_ms:.2} | {mib_per_function:.2} |");
    }
    let [(_, ours), (_, express), _] = &all;
    let (throughput, sooner) = (ours.warm.per_second / express.warm.per_second, express.cold_ms / ours.cold_ms);
    println!();
    print_ratio("Warm throughput against Express", throughput, "at least 2×", throughput >= 2.0);
    print_ratio("Cold start, sooner than Express", sooner, "at least 5×", sooner >= 5.0);
    // Much of Express's time is Node warming up on its first request of any kind.
    let probed_ms = median(COLD_STARTS, || load_and_answer(bench, &peers::express(bench, true)?))?;
    println!(
        "Cold start, sooner than an Express that has answered a probe ({probed_ms:.2} ms): {:.2}×",
        probed_ms / ours.cold_ms
    );
    Ok(())
}

fn scission(bench: &Bench) -> Result<Figures> {
    let scission = Scission::new(bench)?;
    let server = scission.serve()?;
    scission.deploy("hello", &function(HELLO))?;
    let texts = distinct_texts();
    texts.iter().enumerate().try_for_each(|(index, text)| scission.deploy(&format!("f{index}"), &function(text)))?;
    drop(server);

    let cold_ms = median(COLD_STARTS, || {
        let server = scission.serve()?;
        milliseconds(|| expect(&server.address, "/hello", HELLO))
    })?;
    let server = scission.serve()?;
    expect(&server.address, "/hello", HELLO)?;
    let before = server.memory_mib()?;
    texts.iter().enumerate().try_for_each(|(index, text)| expect(&server.address, &format!("/f{index}"), text))?;
    let mib_per_function = (server.memory_mib()? - before) / FUNCTIONS as f64;
    Ok(Figures { cold_ms, warm: under_load(&server.address, "/hello")?, mib_per_function })
}

fn load_and_answer(bench: &Bench, express: &Process) -> Result<f64> {
    let file = bench.project.join("hello.js");
    std::fs::write(&file, function(HELLO))?;
    milliseconds(|| peers::specialize(express, &file).and_then(|()| expect(&express.address, "/", HELLO)))
}

fn express(bench: &Bench) -> Result<Figures> {
    let cold_ms = median(COLD_STARTS, || load_and_answer(bench, &peers::express(bench, false)?))?;
    let server = peers::express(bench, false)?;
    load_and_answer(bench, &server)?;
    Ok(Figures { cold_ms, mib_per_function: server.memory_mib()?, warm: under_load(&server.address, "/")? })
}

fn workerd(bench: &Bench) -> Result<Figures> {
    let alone = || peers::workerd(bench, &[HELLO.into()]).map(|(server, _)| server);
    let cold_ms = median(COLD_STARTS, || {
        let server = alone()?;
        milliseconds(|| expect(&server.address, "/", HELLO))
    })?;
    let server = alone()?;
    expect(&server.address, "/", HELLO)?;
    let (before, warm) = (server.memory_mib()?, under_load(&server.address, "/")?);
    drop(server);

    let texts = [vec![HELLO.into()], distinct_texts()].concat();
    let (server, addresses) = peers::workerd(bench, &texts)?;
    addresses.iter().zip(&texts).try_for_each(|(address, text)| expect(address, "/", text))?;
    Ok(Figures { cold_ms, warm, mib_per_function: (server.memory_mib()? - before) / FUNCTIONS as f64 })
}
