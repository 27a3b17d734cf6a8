//! Cold starts: the first request to a function that the server does not have in memory.

use std::{fs, path::Path, process::Command};

use anyhow::Result;

use super::{
    Bench,
    measure::{expect, median, milliseconds},
    peers,
    process::{OnLoadCore, on_server_core},
    scission::{HELLO, Scission, function, provide_python},
    targets::Row,
};
use crate::{
    python,
    shell::{Run, command},
    tools,
};

const RUNS: usize = 15;
const WITH_LIBRARIES: &str = "const { z } = require('zod'), _ = require('lodash');
const Greeting = z.object({ word: z.string(), name: z.string() });
module.exports = async () => {
  const { word, name } = Greeting.parse({ word: 'hello', name: 'world' });
  return { status: 200, body: `${_.capitalize(word)}, ${name}!` };
};";
const PYTHON_DEPENDENCIES: &str = "requests PyYAML jsonschema";
const PYTHON: &str = "import flask, jsonschema, requests, yaml\ndef main():\n    return 'Hello, world!'\n";

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    provide_python()?;
    let (scission, interpreter) =
        (Scission::new(bench)?, python::environment(python::TEST_REQUIREMENTS)?.join("bin/python"));
    let [hello, libraries, flask] = ["hello.js", "libraries", "flask"].map(|name| scission.directory.path().join(name));
    write_libraries(&libraries)?;
    write_flask(&flask, &interpreter)?;
    let server = scission.serve_on_all_cores(&[])?;
    ["hello", "other"].iter().try_for_each(|name| scission.deploy(name, &function(HELLO)))?;
    for name in ["libraries", "flask"] {
        scission.run(&format!("function create --source-files {name} --url /{name}"))?;
    }
    server.await_idleness()?;
    drop(server);

    let _pinned = OnLoadCore::enter()?;
    let ours = |path: &str, before: Option<&str>| {
        median(RUNS, || {
            let server = scission.serve()?;
            before.map_or(Ok(()), |other| expect(&server.address, other, HELLO))?;
            server.await_idleness()?;
            milliseconds(|| expect(&server.address, path, HELLO))
        })
    };
    let express = |file: &Path, is_probed| {
        median(RUNS, || {
            let server = peers::express(bench, is_probed)?;
            milliseconds(|| peers::specialize(&server, file).and_then(|()| expect(&server.address, "/", HELLO)))
        })
    };
    let workerd = median(RUNS, || {
        let server = peers::workerd(bench, &format!("new Response({HELLO:?})"))?;
        milliseconds(|| expect(&server.address, "/", HELLO))
    })?;
    let import = || on_server_core(&interpreter).args(["-c", "import main"]).current_dir(&flask).read().map(drop);
    let (first, later) = (ours("/hello", None)?, ours("/hello", Some("/other"))?);
    Ok(vec![
        Row::less("JavaScript cold start vs Express", "ms", first, express(&hello, false)?, Some(20.0)),
        Row::less("JavaScript cold start vs workerd", "ms", first, workerd, Some(10.0)),
        Row::less(
            "JavaScript cold start after one other request vs Express",
            "ms",
            later,
            express(&hello, true)?,
            None,
        ),
        Row::less(
            "Cold start with zod and lodash vs Express",
            "ms",
            ours("/libraries", None)?,
            express(&libraries.join("index.js"), false)?,
            Some(20.0),
        ),
        Row::less(
            "Python cold start, four imports vs starting Python",
            "ms",
            ours("/flask", None)?,
            median(RUNS, || milliseconds(import))?,
            Some(25.0),
        ),
    ])
}

fn write_libraries(directory: &Path) -> Result<()> {
    let (installed, copies) =
        (tools::npm_project("tests/bench/ten-packages")?.join("node_modules"), directory.join("node_modules"));
    fs::create_dir_all(&copies)?;
    command("cp -R").args(["zod", "lodash"].map(|name| installed.join(name))).arg(copies).run()?;
    fs::write(directory.join("package.json"), "{}")?;
    Ok(fs::write(directory.join("index.js"), WITH_LIBRARIES)?)
}

fn write_flask(directory: &Path, interpreter: &Path) -> Result<()> {
    let install = [
        "-m",
        "pip",
        "install",
        "--quiet",
        "--root-user-action=ignore",
        "--constraint",
        python::TEST_REQUIREMENTS,
        "--target",
    ];
    Command::new(interpreter).args(install).arg(directory).args(PYTHON_DEPENDENCIES.split(' ')).run()?;
    Ok(fs::write(directory.join("main.py"), PYTHON)?)
}
