//! A function's secrets and config maps, as files and variables. Only what it declared as files is ever written,
//! and an instance is used only while its files and variables are the current ones.

use std::{
    collections::BTreeMap,
    fs,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
    },
};

use parking_lot::Mutex;
use scission_model::{
    CONFIG_MAPS_PATH, Configuration, DataSpec, DataUse, Digest, Mask, Name, Result, Revision, SECRETS_PATH,
    SourcedVariables,
};
use scission_sandbox::{Access, Mount};
use scission_store::Reserve;

use super::{logs::FunctionLog, outgoing::PlatformLink, shared_task::SharedTask};
use crate::cache::{Scratch, Workspace};

pub(crate) struct Files {
    /// This is `None` for a function that takes only variables.
    directory: Option<Workspace>,
    pub variables: BTreeMap<String, String>,
    pub digest: Digest,
    /// The log masks these secrets for as long as this lasts.
    _mask: Arc<Mask>,
    is_superseded: AtomicBool,
}

impl Files {
    pub fn mounts(&self) -> impl Iterator<Item = Mount> {
        self.directory.iter().flat_map(|directory| {
            [SECRETS_PATH, CONFIG_MAPS_PATH]
                .map(|guest| Mount::new(directory.path().join(&guest[1..]), guest, Access::Read))
        })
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
    /// Every `refresh` runs in this, so that one runs at a time, and all who wait get its result.
    pub refreshing: SharedTask<Result<Arc<Files>>>,
}

/// Fetches a revision's secrets and config maps, and writes them as files.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub platform: &'a PlatformLink,
    /// Where the files are written.
    pub private: &'a Scratch,
    pub reserve: &'a Reserve,
    pub revision: &'a Revision,
    pub log: &'a FunctionLog,
}

impl Configured {
    pub fn files(&self) -> Option<Arc<Files>> {
        self.files.lock().clone()
    }

    pub fn is_behind(&self, version: u64) -> bool {
        self.version.load(SeqCst) < version
    }

    /// Reads the configuration again, and returns its files. `evict` is called if earlier files have changed or gone.
    pub async fn refresh(&self, reader: Reader<'_>, version: u64, evict: impl FnOnce()) -> Result<Arc<Files>> {
        let fresh = match reader.fetch().await {
            Err(error) if error.is_transient() => return Err(error),
            // Unchanged files are not written again, so they need no room on the disk.
            fetched => fetched.and_then(|configuration| {
                let digest = Digest::of_value(&configuration)?;
                let unchanged = self.files().filter(|present| present.digest == digest);
                unchanged.map_or_else(|| reader.provide(&configuration, digest), Ok)
            }),
        };
        let old = std::mem::replace(&mut *self.files.lock(), fresh.clone().ok());
        if let Some(old) = old.filter(|old| !fresh.as_ref().is_ok_and(|fresh| Arc::ptr_eq(fresh, old))) {
            old.is_superseded.store(true, SeqCst);
            evict();
        }
        self.version.fetch_max(version, SeqCst);
        fresh
    }
}

impl Reader<'_> {
    async fn fetch(self) -> Result<Configuration> {
        let declared = self.revision.spec.function_spec.declared();
        self.platform.get()?.configuration(self.revision.namespace(), &declared).await
    }

    fn provide(self, configuration: &Configuration, digest: Digest) -> Result<Arc<Files>> {
        let spec = &self.revision.spec.function_spec;
        let (variables, mask) = (SourcedVariables::of(spec, configuration)?.values, Arc::new(configuration.mask()?));
        let has_files = !(spec.secrets.is_empty() && spec.configmaps.is_empty());
        let directory = has_files.then(|| self.reserve.lend(|| self.write(configuration))).transpose()?;
        self.log.add_mask(&mask);
        Ok(Arc::new(Files { directory, variables, digest, _mask: mask, is_superseded: AtomicBool::new(false) }))
    }

    fn write(self, configuration: &Configuration) -> Result<Workspace> {
        let (spec, namespace) = (&self.revision.spec.function_spec, self.revision.namespace());
        let directory = self.private.directory()?;
        write(&directory.path().join(&SECRETS_PATH[1..]), namespace, &spec.secrets, &configuration.secrets)?;
        write(&directory.path().join(&CONFIG_MAPS_PATH[1..]), namespace, &spec.configmaps, &configuration.configmaps)?;
        Ok(directory)
    }
}

/// `contents` begins with those of `uses`. The rest are only for variables, and are not written.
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
