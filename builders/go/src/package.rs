//! Writes the deployment package: the data files, a component for each program, and the list that the host chooses from.

use std::fs;

use anyhow::{Context, Result};
use scission_builder_sdk::Build;
use serde_json::json;

use crate::{
    component,
    plan::{Plan, Problem, Program},
    steps::Outcome,
};

const MODULES: &str = ".scission/modules.json";

/// `outcomes` has one item for each of the plan's programs.
pub fn write(build: &Build, plan: &Plan, outcomes: Vec<Outcome>) -> Result<()> {
    for file in plan.files.iter().flatten() {
        copy(build, file).with_context(|| format!("{file} cannot be copied into the package"))?;
    }
    let mut modules = Vec::new();
    for (index, (program, outcome)) in plan.programs.iter().zip(outcomes).enumerate() {
        let mut module = json!({ "entryPoints": program.entry_points, "isDefault": program.is_default });
        if let Err(problems) = outcome {
            let lines: Vec<_> = problems.iter().map(ToString::to_string).collect();
            let error = format!("{} was not built: {}", program.entry_points[0], lines.join("\n"));
            println!("{error}");
            module["error"] = error.into();
        } else {
            let path = format!(".scission/{index}.wasm");
            build.write(&path, component::of(fs::read(&program.linked)?)?)?;
            module["path"] = path.into();
        }
        modules.push(module);
    }
    Ok(build.write(MODULES, json!({ "formatVersion": 1, "modules": modules }).to_string())?)
}

fn copy(build: &Build, file: &str) -> std::io::Result<()> {
    let target = build.deploy.join(file);
    target.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::copy(build.source.join(file), target).map(drop)
}

/// Returns one of several programs' problems. A problem that names no file names the program.
pub fn problems_of((program, outcome): (&Program, Outcome)) -> Vec<Problem> {
    let mut problems = outcome.err().unwrap_or_default();
    for problem in problems.iter_mut().filter(|problem| problem.file.is_empty()) {
        problem.message = format!("{}: {}", program.entry_points[0], problem.message);
    }
    problems
}
