//! A function's secrets and config maps, as files. Only what it declared is ever written, and an
//! instance is used only while its files are the current ones.

use std::{
    fs,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
    },
};

use scission_model::{CONFIG_MAPS_PATH, DataSpec, DataUse, Digest, Mask, Name, Result, Revision, SECRETS_PATH};
use scission_sandbox::{Access, Mount};
use tokio::sync::Mutex;

use super::{logs::FunctionLog, outgoing::PlatformLink};
use crate::cache::{Scratch, Workspace};

pub(crate) struct Files {
    directory: Workspace,
    pub digest: Digest,
    /// The log masks these secrets for as long as this lasts.
    _mask: Arc<Mask>,
    is_superseded: AtomicBool,
}

impl Files {
    pub fn mounts(&self) -> [Mount; 2] {
        [SECRETS_PATH, CONFIG_MAPS_PATH]
            .map(|guest| Mount::new(self.directory.path().join(&guest[1..]), guest, Access::Read))
    }

    pub fn is_superseded(&self) -> bool {
        self.is_superseded.load(SeqCst)
    }
}

#[derive(Default)]
pub(crate) struct Configured {
    files: Mutex<Option<Arc<Files>>>,
    /// The highest version that a request has named and the files have been refreshed for.
    version: AtomicU64,
}

/// Fetches a revision's secrets and config maps, and writes them as files.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub platform: &'a PlatformLink,
    /// Where the files are written.
    pub private: &'a Scratch,
    pub revision: &'a Revision,
    pub log: &'a FunctionLog,
}

impl Configured {
    pub async fn files(&self, reader: Reader<'_>) -> Result<Arc<Files>> {
        let mut files = self.files.lock().await;
        match &*files {
            Some(present) => Ok(present.clone()),
            None => Ok(files.insert(reader.read().await?).clone()),
        }
    }

    pub fn is_behind(&self, version: u64) -> bool {
        self.version.load(SeqCst) < version
    }

    /// Reads the files again, unless they are at this version. `evict` is called if the files have changed or gone.
    pub async fn refresh(&self, reader: Reader<'_>, version: Option<u64>, evict: impl FnOnce()) -> Result<()> {
        let mut files = self.files.lock().await;
        if version.is_some_and(|version| !self.is_behind(version)) {
            return Ok(());
        }
        let fresh = match reader.read().await {
            Err(error) if error.is_transient() => return Err(error),
            // The next instance to start finds what is missing, and names it.
            read => read.ok(),
        };
        if fresh.as_ref().map(|fresh| fresh.digest) != files.as_ref().map(|present| present.digest) {
            std::mem::replace(&mut *files, fresh).inspect(|old| old.is_superseded.store(true, SeqCst));
            evict();
        }
        self.version.fetch_max(version.unwrap_or(0), SeqCst);
        Ok(())
    }
}

impl Reader<'_> {
    async fn read(self) -> Result<Arc<Files>> {
        let (spec, namespace) = (&self.revision.spec.function_spec, self.revision.namespace());
        let configuration = self.platform.get()?.configuration(namespace, &spec.declared()).await?;
        let (directory, mask) = (self.private.directory()?, Arc::new(configuration.mask()?));
        write(&directory.path().join(&SECRETS_PATH[1..]), namespace, &spec.secrets, &configuration.secrets)?;
        write(&directory.path().join(&CONFIG_MAPS_PATH[1..]), namespace, &spec.configmaps, &configuration.configmaps)?;
        self.log.add_mask(&mask);
        let digest = Digest::of_value(&configuration)?;
        Ok(Arc::new(Files { directory, digest, _mask: mask, is_superseded: AtomicBool::new(false) }))
    }
}

fn write<const IS_SECRET: bool>(
    root: &Path,
    namespace: &Name,
    uses: &[DataUse],
    contents: &[DataSpec<IS_SECRET>],
) -> Result<()> {
    fs::create_dir(root)?;
    for (used, content) in uses.iter().zip(contents) {
        let directory = root.join(used.directory(namespace));
        fs::create_dir_all(&directory)?;
        content.files()?.into_iter().try_for_each(|(key, bytes)| fs::write(directory.join(key), bytes))?;
    }
    Ok(())
}
