//! The builder of a toy language in which each line is a rule: `WORD -> ACTION`. Put your own compiler here.

use std::{fs, io, process::ExitCode};

use scission_builder_sdk::{Build, Diagnostic, report};

fn main() -> io::Result<ExitCode> {
    let (build, mut verdict, mut rules) = (Build::from_env()?, ExitCode::SUCCESS, String::new());
    for file in build.files()? {
        for (line, number) in fs::read_to_string(build.source.join(&file))?.lines().zip(1..) {
            match line.split_once("->") {
                Some((word, action)) => rules += &format!("{}\t{}\n", word.trim(), action.trim()),
                None => {
                    report(&Diagnostic::error("write WORD -> ACTION").at(file.display(), number, 1));
                    verdict = ExitCode::FAILURE;
                }
            }
        }
    }
    build.write("rules", rules)?;
    Ok(verdict)
}
