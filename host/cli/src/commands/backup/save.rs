//! `scission backup`

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use futures::TryStreamExt;
use scission_api::BACKUP_PATH;
use scission_archive::Packer;
use scission_model::{ArchiveLimits, Digest, Error, ErrorKind, Name, wire::Dump};
use scission_storage::Archives;

use super::{
    layout::{RESOURCES, STATE, STATE_LOST, VERSION_WITH_STATE, archives_of, entry_name},
    state::{self, Download},
};
use crate::{api::Api, output};

/// A backup is tried again because garbage collection can delete an archive after the resources have been read, and
/// before the archive is downloaded.
const ATTEMPTS: u32 = 30;

#[derive(Args)]
pub struct Backup {
    /// The zip to write; keep it private, since it contains every secret, key and queued message
    file: PathBuf,
}

impl Backup {
    pub async fn run(self, api: &Api) -> Result<()> {
        ensure!(
            !api.platform.kubernetes,
            "on Kubernetes, back up the custom resources and the volume or bucket; see docs/kubernetes.md"
        );
        let directory = Path::new(".").join(self.file.parent().unwrap_or(&self.file));
        let cannot_write = || format!("cannot write in {}", directory.display());
        let spool = tempfile::tempdir_in(&directory).with_context(cannot_write)?;
        // The state is read first, so that the backup has the function of every call that it holds.
        let state = state::download(api, &spool.path().join(STATE)).await?;
        let (mut dump, lost) = fetch(api, spool.path()).await?;
        let (records, state_lost) = match state {
            Download::Complete { records } => ((records > 0 || dump.needs_state()).then_some(records), None),
            Download::Unsupported => (None, None),
            Download::Lost(cause) => (None, Some(cause)),
        };
        if records.is_some() || dump.needs_state() {
            dump.format_version = dump.format_version.max(VERSION_WITH_STATE);
        }
        // The temporary file has mode 0600, and replaces an older backup only once it is complete.
        let file = tempfile::NamedTempFile::new_in(&directory).with_context(cannot_write)?;
        let archives = write(&dump, records.is_some(), state_lost.is_some(), spool.path(), file.as_file())?;
        let is_whole = lost.is_empty() && state_lost.is_none();
        let path = if is_whole { self.file } else { self.file.with_added_extension("partial") };
        file.persist(&path)
            .map_err(|failed| failed.error)
            .with_context(|| format!("cannot write {}", path.display()))?;
        if is_whole {
            let resources = dump.objects.len();
            let contents = match records {
                Some(records) => format!("{resources} resources, {archives} archives and {records} records of state"),
                None => format!("{resources} resources and {archives} archives"),
            };
            return output::line(format_args!("saved {contents} in {}", path.display()));
        }
        state_lost.iter().chain(&lost).for_each(|error| output::to_stderr(format_args!("warning: {error}")));
        output::to_stderr(format_args!("All the rest is in {}.", path.display()));
        let problems = [
            state_lost.map(|_| "the keys, queues and topics cannot be read; see the server's log"),
            lost.first().map(|_| "some archives cannot be read; upload or rebuild their packages"),
        ];
        bail!("{}, and back up again", problems.into_iter().flatten().collect::<Vec<_>>().join("; "))
    }
}

/// Downloads the archives into the directory `spool`. Returns the resources, and an error message for each archive that
/// could not be read.
async fn fetch(api: &Api, spool: &Path) -> Result<(Dump, Vec<String>)> {
    // An older server ignores the query.
    let path = format!("{BACKUP_PATH}?state=separate");
    let (mut lost_before, mut attempts) = (Vec::new(), 1..ATTEMPTS);
    loop {
        let (dump, mut lost) = (api.client.get(&path).await?, Vec::new());
        for archive in archives_of(&dump)? {
            match download(api, &archive, &spool.join(entry_name(&archive))).await {
                Err(error) if error.kind != ErrorKind::Internal => lost.push(error.to_string()),
                other => other?,
            }
        }
        // The next attempt does not refer to a garbage-collected archive. So if the same ones are missing twice, they
        // are really lost.
        if lost.is_empty() || lost == lost_before || attempts.next().is_none() {
            return Ok((dump, lost));
        }
        lost_before = lost;
    }
}

async fn download(api: &Api, (namespace, digest): &(Name, Digest), path: &Path) -> Result<(), Error> {
    let Some(directory) = path.parent().filter(|_| !path.exists()) else { return Ok(()) };
    fs::create_dir_all(directory)?;
    let (mut file, mut chunks) =
        (tempfile::NamedTempFile::new_in(directory)?, api.storage().download(namespace, *digest).await?);
    while let Some(chunk) = chunks.try_next().await? {
        file.write_all(&chunk)?;
    }
    Ok(file.persist(path).map(drop).map_err(|failed| failed.error)?)
}

/// Writes the zip, and returns the number of archives. Each is deleted from `spool` once it is in the zip.
fn write(dump: &Dump, has_state: bool, is_state_lost: bool, spool: &Path, file: &File) -> Result<usize> {
    let (mut packer, archives) = (Packer::new(BufWriter::new(file), ArchiveLimits::NONE), archives_of(dump)?);
    packer.add_file(RESOURCES, &*serde_json::to_vec(dump)?, false)?;
    if has_state {
        packer.add_large_file(STATE, File::open(spool.join(STATE))?)?;
        fs::remove_file(spool.join(STATE))?;
    }
    if is_state_lost {
        packer.add_file(STATE_LOST, std::io::empty(), false)?;
    }
    for name in archives.iter().map(entry_name).filter(|name| spool.join(name).exists()) {
        packer.add_file(&name, File::open(spool.join(&name))?, false)?;
        fs::remove_file(spool.join(name))?;
    }
    packer.finish()?.flush()?;
    file.sync_all()?;
    Ok(archives.len())
}
