//! The directories that the operator lets functions mount, with `scission serve --volume`.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use scission_model::{Error, Key, Name, Result, Volume};

#[derive(Clone)]
pub struct AllowedVolume {
    key: Key,
    directory: PathBuf,
    is_read_only: bool,
}

impl AllowedVolume {
    /// Parses `[NAMESPACE/]NAME=DIRECTORY[:ro]`.
    pub fn parse(text: &str) -> Result<Self> {
        let (name, directory) = text
            .split_once('=')
            .ok_or_else(|| Error::invalid("write the volume as [NAMESPACE/]NAME=DIRECTORY[:ro]"))?;
        let key: Result<Key> =
            if name.contains('/') { name.parse() } else { format!("{}/{name}", Name::default_namespace()).parse() };
        let (directory, is_read_only) =
            directory.strip_suffix(":ro").map_or((directory, false), |directory| (directory, true));
        let found = Path::new(directory).canonicalize().ok().filter(|path| path.is_dir());
        let directory =
            found.ok_or_else(|| Error::invalid(format_args!("there is no directory {directory}; create it first")))?;
        Ok(Self { key: key?, directory, is_read_only })
    }

    /// Fails if the volume overlaps the data directory, which holds the admin token and every namespace's secrets.
    pub fn check_apart_from(&self, data: &Path) -> anyhow::Result<()> {
        let data = data.canonicalize().context("cannot find the data directory")?;
        let overlaps = data.starts_with(&self.directory) || self.directory.starts_with(&data);
        ensure!(!overlaps, "--volume {} overlaps the data directory; choose another directory", self.key);
        Ok(())
    }

    /// `path` must be canonical.
    pub fn contains(&self, path: &Path) -> bool {
        path.starts_with(&self.directory)
    }
}

pub fn directory_of(allowed: &[AllowedVolume], namespace: &Name, volume: &Volume) -> Result<PathBuf> {
    let key = Key::new(namespace, &volume.name);
    match allowed.iter().find(|allowed| allowed.key == key) {
        None => Err(Error::invalid(format_args!(
            "there is no volume {key}; the operator allows one with `serve --volume {key}=DIRECTORY`"
        ))),
        Some(allowed) if allowed.is_read_only && !volume.read_only => {
            Err(Error::invalid(format_args!("the volume {key} is read-only; mount it with :ro")))
        }
        Some(allowed) => Ok(allowed.directory.clone()),
    }
}
