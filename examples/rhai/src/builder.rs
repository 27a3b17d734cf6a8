//! Parses every script, so that a mistake shows at upload, and copies all the files to the deployment package.

use std::{fs, io, process::ExitCode};

use rhai::{Engine, ParseError};
use scission_builder_sdk::{Build, Diagnostic, report};

fn main() -> io::Result<ExitCode> {
    let (build, mut engine, mut verdict) = (Build::from_env()?, Engine::new(), ExitCode::SUCCESS);
    engine.set_max_expr_depths(256, 256);
    for file in build.files()? {
        let content = fs::read(build.source.join(&file))?;
        if file.extension().is_some_and(|extension| extension == "rhai")
            && let Err(ParseError(cause, place)) = engine.compile(String::from_utf8_lossy(&content))
        {
            let [line, column] = [place.line(), place.position()].map(|number| number.unwrap_or(0) as u32);
            report(&Diagnostic::error(cause).at(file.display(), line, column));
            verdict = ExitCode::FAILURE;
        }
        build.write(file, content)?;
    }
    Ok(verdict)
}
