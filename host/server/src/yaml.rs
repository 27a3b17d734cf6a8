//! Reads YAML files as people save them, for the server's `--registries` and for the CLI's specs.

use std::{io::Read, path::Path};

use anyhow::{Result, anyhow, ensure};
use serde::de::DeserializeOwned;
use serde_json::Value;

const MAX_FILE_BYTES: u64 = 16 << 20;

/// Returns the documents of a file that holds credentials. Errors do not quote the file's lines.
pub(crate) fn read_secret(path: &Path) -> Result<Vec<Value>> {
    parse(&text_of(path)?, false)
}

/// Reads at most `max_bytes` of a file. The path `-` means stdin.
pub fn read_up_to(path: &Path, max_bytes: u64) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match path.to_str() {
        Some("-") => std::io::stdin().take(max_bytes).read_to_end(&mut bytes)?,
        _ => std::fs::File::open(path)?.take(max_bytes).read_to_end(&mut bytes)?,
    };
    Ok(bytes)
}

/// Reads a whole text file. The path `-` means stdin.
pub fn text_of(path: &Path) -> Result<String> {
    let bytes = read_up_to(path, MAX_FILE_BYTES + 1)?;
    ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, "the file is larger than {} MiB; split it", MAX_FILE_BYTES >> 20);
    // `decode` switches to UTF-16 if it finds that byte-order mark, as in files that PowerShell writes.
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!is_malformed && !text.contains('\0'), "the file is not UTF-8 text; save it as UTF-8");
    Ok(text.into_owned())
}

/// Parses every document in the text. With `may_quote`, an error shows the lines around the mistake.
pub fn parse<T: DeserializeOwned>(text: &str, may_quote: bool) -> Result<Vec<T>> {
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: may_quote };
    serde_saphyr::from_multiple_with_options(text, options).map_err(|error| {
        let message = error.to_string().replace("<input>:", "");
        let pasted = text.lines().zip(1..).find(|(line, _)| line.contains('\u{a0}'));
        let hint = pasted
            .map(|(_, number)| format!("\nLine {number} has a non-breaking space; type a plain one in its place."));
        anyhow!("{}{}", message.trim_start_matches("error: "), hint.unwrap_or_default())
    })
}
