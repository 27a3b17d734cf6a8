//! `scission restore`

use std::{
    cmp::Ordering,
    fs::{self, File},
    io::BufReader,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use scission_archive::{open_dir, unpack};
use scission_model::{ArchiveLimits, ErrorKind, NamespaceLimits, refuse_newer_format, wire::Dump};
use scission_server::{DataDir, open_state};
use scission_state::Limits;
use scission_storage::{Archives, Location, Storage, stream_of};
use scission_store::{Embedded, KeyId, LATEST_FORMAT};

use super::{
    layout::{RESOURCES, STATE, STATE_LOST, VERSION_WITH_STATE, archives_of, entry_name},
    state::{self, Records},
};
use crate::output;

#[derive(Args)]
pub struct Restore {
    /// A zip that `scission backup` wrote
    file: PathBuf,
    /// Where to put the archives, as for `serve` [default: in the data directory]
    #[arg(long, env = "SCISSION_STORAGE", hide_env_values = true, value_name = "LOCATION")]
    storage: Option<Location>,
    /// An empty PostgreSQL database for the keys, queues and topics, as for `serve` [default: in the data directory]
    #[arg(long, env = "SCISSION_STATE_DATABASE", hide_env_values = true, value_name = "URL")]
    state_database: Option<String>,
}

impl Restore {
    pub async fn run(self, data_dir: &DataDir) -> Result<()> {
        let zip = File::open(&self.file).with_context(|| format!("cannot read {}", self.file.display()))?;
        data_dir.create()?;
        let _lock = data_dir.lock()?;
        let has_leftover = data_dir.state().exists();
        ensure!(
            !data_dir.database().exists() && (!has_leftover || has_only_leftovers(data_dir)?),
            "{} has data already; restore into a new --data-dir",
            data_dir.path().display()
        );
        let work = tempfile::TempDir::with_prefix_in(DataDir::RESTORE_PREFIX, data_dir.path())?;
        unpack(BufReader::new(zip), &open_dir(work.path())?, ArchiveLimits::NONE)
            .with_context(|| self.file.display().to_string())?;
        let dump = fs::read(work.path().join(RESOURCES)).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let dump: Dump =
            dump.with_context(|| format!("{} is not a backup that this release can read", self.file.display()))?;
        refuse_newer_format("the backup", dump.format_version, LATEST_FORMAT)?;
        let is_state_lost = work.path().join(STATE_LOST).exists();
        if is_state_lost {
            output::to_stderr("warning: the backup lacks the keys, queues and topics, which could not be read");
        }
        let has_state = !is_state_lost
            && match dump.format_version.cmp(&VERSION_WITH_STATE) {
                Ordering::Less => false,
                Ordering::Equal => true,
                Ordering::Greater => dump.needs_state() || work.path().join(STATE).exists(),
            };
        let records = has_state.then(|| state::read(&work.path().join(STATE))).transpose()?;
        let database = work.path().join("database");
        Embedded::restore(&database, &dump)?;

        let location = self.storage.unwrap_or_else(|| Location::Directory(data_dir.archives()));
        let storage =
            Storage::open(&location, work.path().into(), ArchiveLimits::NONE, NamespaceLimits::default()).await?;
        for archive @ (namespace, digest) in &archives_of(&dump)? {
            match tokio::fs::File::open(work.path().join(entry_name(archive))).await {
                Ok(file) => ensure!(
                    storage.upload(namespace, stream_of(file)).await? == *digest,
                    "archive {digest} is corrupt in the backup"
                ),
                Err(_) => output::to_stderr(format_args!(
                    "warning: the backup lacks archive {digest} of namespace {namespace}"
                )),
            }
        }
        // A database is checked even if the backup has nothing for it, since it may belong to another installation.
        let url = self.state_database.as_deref().filter(|url| !url.is_empty());
        let state = work.path().join("state");
        if let Some(records) = records.or_else(|| url.map(|_| state::empty())) {
            import(records, url, &state).await?;
        }
        // It goes even if this backup has nothing to put in its place, since it may come from another backup.
        if has_leftover {
            fs::remove_file(data_dir.state())?;
        }
        if url.is_some() {
            data_dir.note_state_in_postgres()?;
        } else if has_state {
            fs::rename(state, data_dir.state())?;
        }
        File::open(data_dir.path())?.sync_all()?;
        // The database is moved into place last, so that an interrupted restore can be run again.
        fs::rename(database, data_dir.database())?;
        File::open(data_dir.path())?.sync_all()?;
        let (resources, directory) = (dump.objects.len(), data_dir.path().display());
        output::line(match (has_state, url) {
            (false, _) => format!("restored {resources} resources into {directory}"),
            (true, None) => format!("restored {resources} resources and the state into {directory}"),
            (true, Some(_)) => {
                format!("restored {resources} resources into {directory}, and the state into PostgreSQL")
            }
        })?;
        KeyId::of_dump(&dump).map_or(Ok(()), |key| {
            output::line(format_args!("The secrets are encrypted, so `serve` needs key {key} in --secrets-key-file."))
        })
    }
}

/// Returns whether the directory holds only what an interrupted restore leaves. A server adds other files at its start.
fn has_only_leftovers(data_dir: &DataDir) -> Result<bool> {
    let expected = [data_dir.state(), data_dir.archives(), data_dir.path().join("lost+found")];
    let entries = fs::read_dir(data_dir.path())?.collect::<Result<Vec<_>, _>>()?;
    Ok(entries.iter().all(|entry| {
        expected.contains(&entry.path()) || entry.file_name().to_string_lossy().starts_with(DataDir::RESTORE_PREFIX)
    }))
}

/// Fills the PostgreSQL database at `url`, or else a new file.
async fn import(records: Records, url: Option<&str>, file: &Path) -> Result<()> {
    let engine = open_state(url, file, Limits::DEFAULT).await?;
    engine.import(records).await.map_err(|error| match error.kind {
        ErrorKind::Conflict => anyhow!(
            "the state database has data already; name an empty one, or to keep that data, restore without \
             --state-database and give it only to `serve`"
        ),
        _ => error.about("cannot restore the state").into(),
    })
}
