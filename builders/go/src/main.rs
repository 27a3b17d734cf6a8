//! The go environment's builder. The Go program in `plan/` decides what to download and which tools to run. This
//! program carries out that plan, and turns the linked module into a component.

mod component;
mod errors;
mod plan;

use std::{fs, process::ExitCode};

use anyhow::{Context, Result, bail, ensure};
use plan::{Download, Plan, Problem, Step};
use scission_builder_sdk::{Build, Severity, run_module};
use scission_downloads::{Fault, Request};

const PLAN: &str = "/tmp/plan.json";
const LINKED: &str = "/tmp/linked.wasm";

fn main() -> ExitCode {
    let problems = run().unwrap_or_else(|error| vec![Problem::general(format!("{error:#}"))]);
    problems.iter().for_each(|problem| errors::report(Severity::Error, problem));
    ExitCode::from(u8::from(!problems.is_empty()))
}

fn run() -> Result<Vec<Problem>> {
    let build = Build::from_env()?;
    let command = build.command.join(" ");
    ensure!(build.is_default(), "this builder has no command {command:?}; leave --buildcmd out, or use `build`");
    let plan = loop {
        if let Err(output) = tool("plan", &[PLAN.into(), LINKED.into()])? {
            bail!("the build could not be planned: {output}");
        }
        let plan: Plan = serde_json::from_slice(&fs::read(PLAN)?)?;
        match plan.downloads {
            Some(downloads) => download(downloads)?,
            None => break plan,
        }
    };
    plan.warnings.iter().flatten().for_each(|warning| errors::report(Severity::Warning, warning));
    if let Some(problem) = plan.problem {
        return Ok(vec![problem]);
    }
    plan.notes.iter().flatten().for_each(|note| println!("{note}"));
    let steps = plan.steps.unwrap_or_default();
    for Step { tool: name, arguments, output, keep } in &steps {
        if let Err(printed) = tool(name, arguments)? {
            return Ok(errors::parse(&printed));
        }
        if !keep.is_empty() {
            fs::rename(output, keep)?;
        }
    }
    match steps.iter().filter(|step| !step.keep.is_empty()).count() {
        0 => {}
        1 => println!("Compiled 1 package besides main"),
        compiled => println!("Compiled {compiled} packages besides main"),
    }
    fs::write(build.deploy.join("function.wasm"), component::of(fs::read(LINKED)?)?)?;
    Ok(Vec::new())
}

/// The inner error is what the tool printed.
fn tool(name: &str, arguments: &[String]) -> Result<Result<(), String>> {
    let arguments = [&[name.into()], arguments].concat();
    let outcome = run_module(&format!("tools/{name}.wasm"), &arguments).map_err(anyhow::Error::msg);
    let outcome = outcome.with_context(|| format!("Go's {name} tool failed"))?;
    Ok(if outcome.succeeded { Ok(()) } else { Err(String::from_utf8_lossy(&outcome.output).into()) })
}

fn download(downloads: Vec<Download>) -> Result<()> {
    let request = |Download { url, path }| {
        (path, Request { urls: vec![url], accept: "*/*", is_compressible: false, check: None, referer: None })
    };
    Ok(scission_downloads::all(downloads.into_iter().map(request).collect(), |path, result| match result {
        Ok(bytes) => fs::write(path, bytes),
        Err(Fault { is_missing, message }) => {
            fs::write(path + if is_missing { ".missing" } else { ".failed" }, message)
        }
    })?)
}
