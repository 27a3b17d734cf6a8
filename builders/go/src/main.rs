//! The go environment's builder. The Go program in `plan/` decides what to download and which tools to run. This
//! program carries out that plan, and turns the linked module into a component.

mod component;
mod errors;
mod package;
mod plan;
mod steps;

use std::{fs, process::ExitCode};

use anyhow::{Result, bail, ensure};
use plan::{Download, Plan, Problem};
use scission_builder_sdk::{Build, Severity};
use scission_downloads::{Fault, Request};
use steps::{Runner, tool};

const PLAN: &str = "/tmp/plan.json";

fn main() -> ExitCode {
    let problems = run().unwrap_or_else(|error| vec![Problem::general(format!("{error:#}"))]);
    problems.iter().for_each(|problem| errors::report(Severity::Error, problem));
    ExitCode::from(u8::from(!problems.is_empty()))
}

fn run() -> Result<Vec<Problem>> {
    let build = Build::from_env()?;
    let command = build.command.join(" ");
    ensure!(build.is_default(), "this builder has no command {command:?}; leave --buildcmd out, or use `build`");
    let mut has_lost_download = false;
    let plan = loop {
        if let Err(output) = tool("plan", &[PLAN.into()])? {
            bail!("the build could not be planned: {output}");
        }
        let plan: Plan = serde_json::from_slice(&fs::read(PLAN)?)?;
        match plan.downloads {
            Some(downloads) => has_lost_download |= !download(downloads)?,
            None => break plan,
        }
    };
    plan.warnings.iter().flatten().for_each(|warning| errors::report(Severity::Warning, warning));
    plan.notes.iter().flatten().for_each(|note| println!("{note}"));

    // A program that does not build fails only the functions that choose it. But a download may succeed next time, so its
    // failure must not be stored in a package.
    let (mut runner, mut outcomes) = (Runner::new(&plan.programs), Vec::new());
    for program in &plan.programs {
        match runner.build(program)? {
            Err(problems) if program.is_default || has_lost_download => return Ok(problems),
            outcome => outcomes.push(outcome),
        }
    }
    if outcomes.iter().all(Result::is_err) {
        return Ok(plan.programs.iter().zip(outcomes).flat_map(package::problems_of).collect());
    }
    runner.print_summary();
    package::write(&build, &plan, outcomes)?;
    Ok(Vec::new())
}

/// Returns whether the proxy answered for every file, if only to say that it has none.
fn download(downloads: Vec<Download>) -> Result<bool> {
    let request = |Download { url, path }| {
        (path, Request { urls: vec![url], accept: "*/*", is_compressible: false, check: None, referer: None })
    };
    match downloads.iter().filter(|download| download.url.ends_with(".zip")).count() {
        0 => {}
        1 => println!("Downloading 1 module"),
        modules => println!("Downloading {modules} modules"),
    }
    let mut is_answered = true;
    scission_downloads::all(downloads.into_iter().map(request).collect(), |path, result| match result {
        Ok(bytes) => fs::write(path, bytes),
        Err(Fault { is_missing, message }) => {
            is_answered &= is_missing;
            fs::write(path + if is_missing { ".missing" } else { ".failed" }, message)
        }
    })?;
    Ok(is_answered)
}
