//! `scission backup` and `restore`. A backup is a zip of every resource, as they were at one moment, and
//! of the archives that those refer to.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{BufReader, BufWriter, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use futures::TryStreamExt;
use scission_api::BACKUP_PATH;
use scission_archive::{Packer, open_dir, unpack};
use scission_model::{
    ArchiveLimits, Digest, EnvironmentSpec, Error, ErrorKind, Name, NamespaceLimits, Object, PackageSpec, RevisionSpec,
    Spec, wire::Dump,
};
use scission_storage::{Archives, Location, Storage, stream_of};
use scission_store::Embedded;

use crate::{api::Api, data_dir::DataDir, output};

const RESOURCES: &str = "resources.json";
/// An archive can be collected between the reading of the resources and its own.
const ATTEMPTS: u32 = 30;

fn entry_name((namespace, digest): &(Name, Digest)) -> String {
    format!("archives/{namespace}/{digest}")
}

fn archives_of(dump: &Dump) -> Result<BTreeSet<(Name, Digest)>> {
    fn of<S: Spec>(dump: &Dump, digests: fn(&Object<S>) -> Vec<Digest>) -> Result<Vec<(Name, Digest)>> {
        let mut found = Vec::new();
        for (_, json) in dump.objects.iter().filter(|(path, _)| path.split('/').next() == Some(S::PLURAL)) {
            let object: Object<S> = serde::Deserialize::deserialize(json)?;
            found.extend(digests(&object).into_iter().map(|digest| (object.namespace().clone(), digest)));
        }
        Ok(found)
    }
    let all = [
        of::<EnvironmentSpec>(dump, |environment| environment.stored_archives().collect())?,
        of::<PackageSpec>(dump, |package| package.stored_archives().collect())?,
        of::<RevisionSpec>(dump, |revision| revision.stored_archives().collect())?,
    ];
    Ok(all.into_iter().flatten().collect())
}

#[derive(Args)]
pub struct Backup {
    /// The zip to write; it holds every secret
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
        let (dump, lost) = fetch(api, spool.path()).await?;
        // It has mode 0600, and takes the place of an older backup only once it is whole.
        let file = tempfile::NamedTempFile::new_in(&directory).with_context(cannot_write)?;
        let archives = write(&dump, spool.path(), file.as_file())?;
        let path = if lost.is_empty() { self.file } else { self.file.with_added_extension("partial") };
        file.persist(&path)
            .map_err(|failed| failed.error)
            .with_context(|| format!("cannot write {}", path.display()))?;
        if lost.is_empty() {
            let resources = dump.objects.len();
            return output::line(format_args!(
                "saved {resources} resources and {archives} archives in {}",
                path.display()
            ));
        }
        lost.iter().for_each(|error| output::to_stderr(format_args!("warning: {error}")));
        output::to_stderr(format_args!("All the rest is in {}.", path.display()));
        bail!("some archives cannot be read; upload or rebuild their packages, and back up again")
    }
}

/// Leaves the archives in the spool, and returns the resources, and why each missing archive could not be read.
async fn fetch(api: &Api, spool: &Path) -> Result<(Dump, Vec<String>)> {
    let (mut lost_before, mut attempts) = (Vec::new(), 1..ATTEMPTS);
    loop {
        let (dump, mut lost) = (api.client.get(BACKUP_PATH).await?, Vec::new());
        for archive in archives_of(&dump)? {
            match download(api, &archive, &spool.join(entry_name(&archive))).await {
                Err(error) if error.kind != ErrorKind::Internal => lost.push(error.to_string()),
                other => other?,
            }
        }
        // A collected archive is not asked for again; one that is really lost is.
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

/// Returns the number of archives. Each leaves the spool as it is written.
fn write(dump: &Dump, spool: &Path, file: &File) -> Result<usize> {
    let (mut packer, archives) = (Packer::new(BufWriter::new(file), ArchiveLimits::NONE), archives_of(dump)?);
    packer.add_file(RESOURCES, &*serde_json::to_vec(dump)?, false)?;
    for name in archives.iter().map(entry_name).filter(|name| spool.join(name).exists()) {
        packer.add_file(&name, File::open(spool.join(&name))?, false)?;
        fs::remove_file(spool.join(name))?;
    }
    packer.finish()?.flush()?;
    file.sync_all()?;
    Ok(archives.len())
}

#[derive(Args)]
pub struct Restore {
    /// What `scission backup` wrote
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
        // Last, so that a restore that is cut short can be run again.
        fs::rename(database, data_dir.database())?;
        File::open(data_dir.path())?.sync_all()?;
        output::line(format_args!("restored {} resources into {}", dump.objects.len(), data_dir.path().display()))
    }
}
