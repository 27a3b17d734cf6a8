//! Runs the compiler and the linker, and shows the progress in the build's log.

use std::{
    collections::{HashMap, HashSet},
    fs,
};

use anyhow::{Context, Result};
use scission_builder_sdk::run_module;

use crate::{
    errors,
    plan::{Problem, Program, Step},
};

/// The log shows only its first 32 KiB while the build runs, so a larger build names only some of its packages.
const MAX_PROGRESS_LINES: usize = 200;

/// Whether a program was linked, or else what is wrong with it.
pub type Outcome = Result<(), Vec<Problem>>;

pub struct Runner<'p> {
    /// The number of packages to compile, besides each program's main.
    total: usize,
    /// Programs share packages, so each archive's outcome is kept.
    compiled: HashMap<&'p str, Outcome>,
}

impl<'p> Runner<'p> {
    pub fn new(programs: &[Program]) -> Self {
        let steps = programs.iter().flat_map(|program| program.steps.iter().flatten());
        let archives: HashSet<_> = steps.map(|step| &step.keep).filter(|keep| !keep.is_empty()).collect();
        Self { total: archives.len(), compiled: HashMap::new() }
    }

    pub fn build(&mut self, program: &'p Program) -> Result<Outcome> {
        if let Some(problem) = &program.problem {
            return Ok(Err(vec![problem.clone()]));
        }
        for step in program.steps.iter().flatten() {
            if step.tool == "link" && (self.total > 0 || !program.is_default) {
                println!(
                    "Linking {}",
                    program.entry_points.first().filter(|name| *name != ".").map_or("main", |name| name)
                );
            }
            let outcome = if step.keep.is_empty() { run(step)? } else { self.compile_once(step)? };
            if outcome.is_err() {
                return Ok(outcome);
            }
        }
        Ok(Ok(()))
    }

    fn compile_once(&mut self, step: &'p Step) -> Result<Outcome> {
        if let Some(outcome) = self.compiled.get(&*step.keep) {
            return Ok(outcome.clone());
        }
        if self.compiled.len().is_multiple_of(self.total.div_ceil(MAX_PROGRESS_LINES)) {
            println!("Compiling {} ({} of {})", step.package, self.compiled.len() + 1, self.total);
        }
        let outcome = run(step)?;
        if outcome.is_ok() {
            fs::rename(&step.output, &step.keep)?;
        }
        self.compiled.insert(&step.keep, outcome.clone());
        Ok(outcome)
    }

    pub fn print_summary(&self) {
        match self.compiled.values().filter(|outcome| outcome.is_ok()).count() {
            0 => {}
            1 => println!("Compiled 1 package besides main"),
            compiled => println!("Compiled {compiled} packages besides main"),
        }
    }
}

fn run(step: &Step) -> Result<Outcome> {
    Ok(tool(&step.tool, &step.arguments)?.map_err(|printed| errors::parse(&printed)))
}

/// The inner error is what the tool printed.
pub fn tool(name: &str, arguments: &[String]) -> Result<Result<(), String>> {
    let arguments = [&[name.into()], arguments].concat();
    let outcome = run_module(&format!("tools/{name}.wasm"), &arguments).map_err(anyhow::Error::msg);
    let outcome = outcome.with_context(|| format!("Go's {name} tool failed"))?;
    Ok(if outcome.succeeded { Ok(()) } else { Err(String::from_utf8_lossy(&outcome.output).into()) })
}
