//! `scission restore`

use std::{
    fs::{self, File},
    io::BufReader,
    path::PathBuf,
};

use anyhow::{Context, Result, ensure};
use clap::Args;
use scission_archive::{open_dir, unpack};
use scission_model::{ArchiveLimits, NamespaceLimits, wire::Dump};
use scission_server::DataDir;
use scission_storage::{Archives, Location, Storage, stream_of};
use scission_store::Embedded;

use super::layout::{RESOURCES, archives_of, entry_name};
use crate::output;

#[derive(Args)]
pub struct Restore {
    /// A zip that `scission backup` wrote
    file: PathBuf,
    /// Where to put the archives, as for `serve` [default: in the data directory]
    #[arg(long, env = "SCISSION_STORAGE", hide_env_values = true, value_name = "LOCATION")]
    storage: Option<Location>,
}

impl Restore {
    pub async fn run(self, data_dir: &DataDir) -> Result<()> {
        let zip = File::open(&self.file).with_context(|| format!("cannot read {}", self.file.display()))?;
        data_dir.create()?;
        let _lock = data_dir.lock()?;
        ensure!(
            !data_dir.database().exists(),
            "{} has data already; restore into a new --data-dir",
            data_dir.path().display()
        );
        let work = tempfile::tempdir_in(data_dir.path())?;
        unpack(BufReader::new(zip), &open_dir(work.path())?, ArchiveLimits::NONE)
            .with_context(|| self.file.display().to_string())?;
        let dump = fs::read(work.path().join(RESOURCES)).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let dump: Dump =
            dump.with_context(|| format!("{} is not a backup that this release can read", self.file.display()))?;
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
        // The database is moved into place last, so that an interrupted restore can be run again.
        fs::rename(database, data_dir.database())?;
        File::open(data_dir.path())?.sync_all()?;
        output::line(format_args!("restored {} resources into {}", dump.objects.len(), data_dir.path().display()))
    }
}
