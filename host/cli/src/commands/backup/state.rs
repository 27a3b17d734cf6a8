//! The keys, queues and topics in a backup. They are kept as the server sends them: a header, one record on each line,
//! and a last line that shows that none is missing. They are never all in memory.

use std::{
    fs::File,
    io::{BufRead, BufReader, Write},
    os::unix::fs::FileExt,
    path::Path,
};

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, stream::BoxStream};
use reqwest::Method;
use scission_api::{BACKUP_PATH, transport_error};
use scission_model::{Error, ErrorKind, refuse_newer_format};
use scission_state::{DUMP_VERSION, Record};
use serde_json::Value;

use crate::api::Api;

const LAST_LINE: &str = "\"end\"";
const INCOMPLETE: &str = "the server did not send all of its state";

pub type Records = BoxStream<'static, Result<Record, Error>>;

pub enum Download {
    Complete {
        records: u64,
    },
    /// The server is of a release that has no state.
    Unsupported,
    /// The server could not send it all, for this reason.
    Lost(String),
}

/// Writes the server's state to a file. Only a failure of that file is an error.
pub async fn download(api: &Api, path: &Path) -> Result<Download> {
    let response = match api.client.send(api.client.request(Method::GET, &format!("{BACKUP_PATH}/state"))).await {
        Ok(response) => response,
        Err(error) if error.kind == ErrorKind::NotFound => return Ok(Download::Unsupported),
        Err(error) => return Ok(Download::Lost(error.to_string())),
    };
    let (mut file, mut lines, mut chunks) = (File::create_new(path)?, 0, response.bytes_stream());
    while let Some(chunk) = chunks.next().await {
        let chunk = match chunk {
            Ok(chunk) => chunk,
            Err(error) => return Ok(Download::Lost(format!("{INCOMPLETE}: {}", transport_error(error)))),
        };
        lines += chunk.iter().filter(|byte| **byte == b'\n').count() as u64;
        file.write_all(&chunk).with_context(|| format!("cannot write {}", path.display()))?;
    }
    if !is_complete(&file)? {
        return Ok(Download::Lost(INCOMPLETE.into()));
    }
    // The header and the last line are not counted.
    Ok(Download::Complete { records: lines.saturating_sub(2) })
}

fn is_complete(file: &File) -> Result<bool> {
    let ending = format!("\n{LAST_LINE}\n").into_bytes();
    let Some(start) = file.metadata()?.len().checked_sub(ending.len() as u64) else { return Ok(false) };
    let mut found = vec![0; ending.len()];
    file.read_exact_at(&mut found, start)?;
    Ok(found == ending)
}

/// Checks that a file from `download` is whole and of a known format, and returns its records.
pub fn read(path: &Path) -> Result<Records> {
    let file = File::open(path).context("the backup lacks its state; use another backup")?;
    ensure!(is_complete(&file)?, "the backup's state is cut short; use another backup");
    let mut lines = BufReader::new(file).lines();
    let header = lines.next().transpose()?.unwrap_or_default();
    // Only the version is read here, since a newer header may differ in everything else.
    let version = serde_json::from_str::<Value>(&header).ok().and_then(|json| json["header"]["formatVersion"].as_u64());
    let version = version.context("the backup's state has no header; use another backup")?;
    refuse_newer_format("the backup's state", version, DUMP_VERSION)?;

    let lines = [Ok(header)].into_iter().chain(lines).take_while(|line| !matches!(line.as_deref(), Ok(LAST_LINE)));
    let records = lines.zip(1_u64..).map(|(line, number)| {
        serde_json::from_str::<Record>(&line?).map_err(|error| {
            Error::invalid(format_args!(
                "record {number} of the backup's state is damaged ({error}); use another backup"
            ))
        })
    });
    Ok(futures::stream::iter(records).boxed())
}

/// Returns the records of a store that has never held anything.
pub fn empty() -> Records {
    futures::stream::iter([Ok(Record::Header { format_version: DUMP_VERSION, last_version: 0 })]).boxed()
}
