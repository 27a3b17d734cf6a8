//! The compiler's errors, as diagnostics.

use std::{env, fs};

use scission_builder_sdk::{Diagnostic, Severity};

use crate::plan::Problem;

/// Parses the compiler's output. Each error starts with `FILE:LINE:COLUMN: ` and continues on indented lines.
pub fn parse(output: &str) -> Vec<Problem> {
    let output = output.replace(&format!("{}/", env::var("SRC_PKG").unwrap_or_default()), "");
    let mut problems: Vec<Problem> = Vec::new();
    for line in output.lines() {
        match (placed(line).filter(|_| !line.starts_with('\t')), problems.last_mut()) {
            (Some(problem), _) => problems.push(problem),
            (None, Some(last)) => last.message += &format!("\n{}", line.replace('\t', "    ")),
            (None, None) => problems.push(Problem::general(line.into())),
        }
    }
    if problems.is_empty() {
        vec![Problem::general("one of Go's tools failed without printing an error".into())]
    } else {
        problems
    }
}

fn placed(text: &str) -> Option<Problem> {
    let (place, message) = text.split_once(": ")?;
    let (file, numbers) = place.split_once(".go:")?;
    let (line, column) = numbers.split_once(':').unwrap_or((numbers, "0"));
    let file = format!("{}.go", file.trim_start_matches("./"));
    Some(Problem { message: message.into(), file, line: line.parse().ok()?, column: column.parse().ok()? })
}

pub fn report(severity: Severity, Problem { message, file, line, column }: &Problem) {
    let source = fs::read_to_string(format!("{}/{file}", env::var("SRC_PKG").unwrap_or_default())).unwrap_or_default();
    let before = source.lines().nth(line.saturating_sub(1) as usize).zip(column.checked_sub(1));
    let before = before.and_then(|(text, bytes)| text.get(..bytes as usize));
    let column = before.map_or(*column, |text| text.trim_start_matches('\u{feff}').chars().count() as u32 + 1);
    let (message, file) = (message.clone(), file.clone());
    scission_builder_sdk::report(&Diagnostic { severity, message, file, line: *line, column });
}
