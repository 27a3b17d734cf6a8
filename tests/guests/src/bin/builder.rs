//! The builder of a toy language, whose compiled form is its source in capitals. Other commands
//! make it misbehave.

use std::{fs, io, path::Path, process::ExitCode, thread::sleep, time::Duration};

use scission_builder_sdk::{Build, Diagnostic, Severity, report};

fn main() -> io::Result<ExitCode> {
    let build = Build::from_env()?;
    let runs = fs::read_to_string("/cache/runs").unwrap_or_default() + "x";
    fs::write("/cache/runs", &runs)?;
    println!("run {} of {}", runs.len(), build.command.join(" "));
    match build.command[0].as_str() {
        "spin" => loop {
            std::hint::black_box(());
        },
        "slow" => sleep(Duration::from_secs(build.command[1].parse().map_err(io::Error::other)?)),
        // The test creates this file when it wants the build to finish.
        "held" => {
            while !Path::new("/cache/released").exists() {
                sleep(Duration::from_millis(25));
            }
        }
        "hog" => drop(std::hint::black_box(vec![1u8; 1 << 29])),
        "flood" => (0..60_000).for_each(|line| println!("line {line:020}")),
        "nothing" => return Ok(ExitCode::SUCCESS),
        "copy" => {
            let first = fs::read_dir(&build.source)?.next().ok_or(io::ErrorKind::NotFound)??;
            return fs::copy(first.path(), build.deploy.join(first.file_name())).map(|_| ExitCode::SUCCESS);
        }
        _ if runs.contains('?') => return Err(io::Error::other("the cache is corrupt")),
        "fail" => return Ok(ExitCode::FAILURE),
        _ => {}
    }
    for entry in fs::read_dir(&build.source)? {
        let entry = entry?;
        let text = String::from_utf8_lossy(&fs::read(entry.path())?).into_owned();
        if let Some((line, column)) = text.lines().zip(1..).find_map(|(text, line)| Some((line, text.find("oops")?))) {
            let file = entry.file_name().to_string_lossy().into();
            report(&Diagnostic {
                severity: Severity::Error,
                message: "no oops, please".into(),
                file,
                line,
                column: column as u32 + 1,
            });
            return Ok(ExitCode::FAILURE);
        }
        fs::write(build.deploy.join(entry.file_name()), text.to_uppercase())?;
    }
    Ok(ExitCode::SUCCESS)
}
