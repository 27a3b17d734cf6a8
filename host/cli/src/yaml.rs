//! Reading YAML files as people save them.

use std::{io::Read, path::Path};

use anyhow::{Result, anyhow, ensure};
use serde_json::Value;

/// The file's documents. `-` is stdin.
pub fn read(path: &Path) -> Result<Vec<Value>> {
    parse(path, true)
}

/// As `read`, with errors that quote no line.
pub fn read_secret(path: &Path) -> Result<Vec<Value>> {
    parse(path, false)
}

fn parse(path: &Path, may_quote: bool) -> Result<Vec<Value>> {
    let mut bytes = Vec::new();
    match path.to_str() {
        Some("-") => std::io::stdin().read_to_end(&mut bytes)?,
        _ => std::fs::File::open(path)?.read_to_end(&mut bytes)?,
    };
    // A byte-order mark chooses UTF-16, as PowerShell writes it.
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!is_malformed && !text.contains('\0'), "it is not UTF-8 text; save it as UTF-8");
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: may_quote };
    serde_saphyr::from_multiple_with_options(&text, options).map_err(|error| {
        let message = error.to_string().replace("<input>:", "");
        let pasted = text.lines().zip(1..).find(|(line, _)| line.contains('\u{a0}'));
        let hint = pasted
            .map(|(_, number)| format!("\nLine {number} has a non-breaking space; type a plain one in its place."));
        anyhow!("{}{}", message.trim_start_matches("error: "), hint.unwrap_or_default())
    })
}
