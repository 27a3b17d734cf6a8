//! `scission backup` and `restore`. A backup is a zip of every resource, as they were at one moment, and
//! of the archives that those refer to.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{BufReader, BufWriter, Seek, Write},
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
        of::<EnvironmentSpec>(dump, |environment| {
            environment.spec.archives().filter_map(|archive| archive.stored()).collect()
        })?,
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
        let mut lost_before = Vec::new();
        for attempt in 1..=ATTEMPTS {
            // It has mode 0600, and takes the place of an older backup only once it is whole.
            let file = tempfile::NamedTempFile::new_in(&directory)
                .with_context(|| format!("cannot write in {}", directory.display()))?;
            let (summary, lost) = write(api, file.as_file(), &directory).await?;
            // A collected archive is not asked for again; one that is really lost is.
            let lost_now: Vec<String> = lost.iter().map(ToString::to_string).collect();
            if !lost.is_empty() && lost_now != lost_before && attempt < ATTEMPTS {
                lost_before = lost_now;
                continue;
            }
            if lost.is_empty() {
                file.persist(&self.file)
                    .map_err(|failed| failed.error)
                    .with_context(|| format!("cannot write {}", self.file.display()))?;
                return output::line(format_args!("saved {summary} in {}", self.file.display()));
            }
            lost.iter().for_each(|error| output::to_stderr(format_args!("warning: {error}")));
            let partial = self.file.with_added_extension("partial");
            file.persist(&partial).map_err(|failed| failed.error)?;
            output::to_stderr(format_args!("All the rest is in {}.", partial.display()));
            break;
        }
        bail!("some archives cannot be read; upload or rebuild their packages, and back up again")
    }
}

/// Also returns why each archive that it had to leave out could not be read.
async fn write(api: &Api, file: &File, spool: &Path) -> Result<(String, Vec<Error>)> {
    let dump: Dump = api.client.get(BACKUP_PATH).await?;
    let (mut packer, mut lost, archives) =
        (Packer::new(BufWriter::new(file), ArchiveLimits::NONE), Vec::new(), archives_of(&dump)?);
    packer.add_file(RESOURCES, &*serde_json::to_vec(&dump)?, false)?;
    for archive @ (namespace, digest) in &archives {
        let mut content = tempfile::tempfile_in(spool)?;
        let download = async {
            let mut chunks = api.storage().download(namespace, *digest).await?;
            while let Some(chunk) = chunks.try_next().await? {
                content.write_all(&chunk)?;
            }
            Ok::<_, Error>(content.rewind()?)
        };
        match download.await {
            Ok(()) => packer.add_file(&entry_name(archive), content, false)?,
            Err(error) if error.kind != ErrorKind::Internal => lost.push(error),
            Err(error) => return Err(error.into()),
        }
    }
    packer.finish()?.flush()?;
    file.sync_all()?;
    Ok((format!("{} resources and {} archives", dump.objects.len(), archives.len()), lost))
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
