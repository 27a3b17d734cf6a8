//! The nodejs environment's builder: installs dependencies, checks syntax, strips TypeScript,
//! resolves imports, and compiles to bytecode.

mod compile;
mod graph;
mod imports;
mod npm;
mod parse;
mod problem;
mod transform;

use std::{fs, io, process::ExitCode};

use problem::Problem;
use scission_builder_sdk::Build;
use scission_js_modules::PACK_DIRECTORY;

fn main() -> ExitCode {
    let problems = Build::from_env().map_err(Into::into).and_then(|build| run(&build)).err().unwrap_or_default();
    problems.0.iter().for_each(Problem::report_error);
    ExitCode::from(u8::from(!problems.0.is_empty()))
}

fn run(build: &Build) -> Result<(), problem::Problems> {
    if !build.is_default() {
        let command = build.command.join(" ");
        return Err(Problem::general(format!(
            "this builder has no command {command:?}; leave --buildcmd out, or use `build`"
        ))
        .into());
    }
    let natives = npm::install(build)?;
    graph::compile_package(&build.source, natives)?.write(&build.deploy)?;
    Ok(move_sources(build)?)
}

fn move_sources(build: &Build) -> io::Result<()> {
    let entries = fs::read_dir(&build.source)?.collect::<io::Result<Vec<_>>>()?;
    let mut entries = entries.iter().filter(|entry| entry.file_name() != PACK_DIRECTORY);
    entries.try_for_each(|entry| fs::rename(entry.path(), build.deploy.join(entry.file_name())))
}
