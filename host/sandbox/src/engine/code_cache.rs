//! Compiled code on disk. Loading it runs native code, so a file is loaded only if the compile
//! step signed it, for this module, namespace and engine. Files are replaced, never rewritten.

use std::{
    collections::HashMap,
    fs::{self, File},
    path::{Path, PathBuf},
    sync::{Arc, Weak},
    time::SystemTime,
};

use parking_lot::Mutex;
use scission_model::{Digest, Error, Hasher, MIB, Result};
use scission_rewrite::{SNAPSHOTS_INTERFACE, state};
use wasmtime::{Engine, Module, component::Component};

use super::{
    code::Code,
    compiler::{Compiler, Source},
    settings::{Tier, code_fingerprint},
    signing::VerifyingKey,
};

/// Past this, the code that was loaded longest ago is deleted.
const MAX_CACHE_BYTES: u64 = 4096 * MIB;
const CODE: &str = "cwasm";
const SIGNATURE: &str = "sig";
const KEY_FILE: &str = "key";

pub struct CodeCache {
    directory: PathBuf,
    /// Code that came with the image, and the key that it was signed with there.
    precompiled: Option<(PathBuf, VerifyingKey)>,
    compiler: Arc<dyn Compiler>,
    key: VerifyingKey,
    portable: bool,
    fingerprint: Digest,
    /// A lock for each module being compiled, so that none is compiled twice at once.
    locks: Mutex<HashMap<Digest, Weak<tokio::sync::Mutex<()>>>>,
}

impl CodeCache {
    /// With `portable`, the code runs on any CPU of this architecture.
    pub fn new(directory: PathBuf, compiler: Arc<dyn Compiler>, key: VerifyingKey, portable: bool) -> Result<Self> {
        fs::create_dir_all(&directory)?;
        // Delete what an interrupted compile left behind.
        let unfinished = fs::read_dir(&directory)?
            .flatten()
            .filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b".tmp"));
        unfinished.for_each(|entry| drop(fs::remove_file(entry.path())));
        let fingerprint = code_fingerprint(portable)?;
        Ok(Self { directory, precompiled: None, compiler, key, portable, fingerprint, locks: Mutex::default() })
    }

    /// Also looks in a read-only directory that another cache filled and left its key in.
    pub fn with_precompiled(self, directory: PathBuf) -> Result<Self> {
        let key = fs::read_to_string(directory.join(KEY_FILE))?.parse()?;
        Ok(Self { precompiled: Some((directory, key)), ..self })
    }

    pub fn write_key(&self) -> Result<()> {
        Ok(fs::write(self.directory.join(KEY_FILE), self.key.to_string())?)
    }

    pub fn key(&self) -> &VerifyingKey {
        &self.key
    }

    #[allow(unsafe_code, reason = "this is where compiled code is mapped")]
    pub(crate) async fn load(self: &Arc<Self>, engine: &Engine, source: &Source) -> Result<Code> {
        let (path, _) = self.signed(source).await?;
        // SAFETY: its signature shows that our compile step made this file for this engine. No guest
        // can reach the directory, and we never write to a file after it has its name.
        let component = unsafe { Component::deserialize_file(engine, path) };
        let component = component.map_err(unloadable)?;
        let (mut base_state, mut rewrite_failure) = (None, None);
        if source.options.tier == Tier::Optimized && component.get_export_index(None, SNAPSHOTS_INTERFACE).is_some() {
            let state = Source { progress: None, ..source.clone() }.at_tier(Tier::BaseState);
            match self.load_module(engine, &state).await? {
                module if module.get_export(state::MEMORY).is_some() => base_state = Some(module),
                module => rewrite_failure = module.name().map(String::from),
            }
        }
        Ok(Code { component, base_state, modules: Arc::default(), rewrite_failure, identity: self.identity(source)? })
    }

    /// For the tiers that make a core module.
    pub(crate) async fn load_module(self: &Arc<Self>, engine: &Engine, source: &Source) -> Result<Module> {
        map_module(engine, &self.signed(source).await?.0)
    }

    /// Returns the file of the source's code and its signature, compiling first unless a verified file is on disk.
    pub async fn signed(self: &Arc<Self>, source: &Source) -> Result<(PathBuf, Vec<u8>)> {
        let identity = self.identity(source)?;
        let lock = self.lock_for(identity);
        let _compiling = lock.lock().await;
        let find = move |cache: &Self| {
            let precompiled =
                cache.precompiled.as_ref().and_then(|(directory, key)| verified(directory, key, identity).ok());
            precompiled.map_or_else(|| verified(&cache.directory, &cache.key, identity), Ok)
        };
        if let Ok(found) = self.blocking(find).await {
            return Ok(found);
        }
        let fresh = tempfile::NamedTempFile::new_in(&self.directory)?;
        let signature = self.compiler.compile(source, identity, self.portable, fresh.path()).await?;
        self.blocking(move |cache| {
            cache.make_room()?;
            fresh.persist(path_of(&cache.directory, identity, CODE)).map_err(|failed| failed.error)?;
            fs::write(path_of(&cache.directory, identity, SIGNATURE), signature)?;
            find(cache)
        })
        .await
    }

    /// Whether the source is likely to load without being compiled.
    pub fn has(&self, source: &Source) -> bool {
        let mut directories = self.precompiled.iter().map(|(directory, _)| directory).chain([&self.directory]);
        self.identity(source)
            .is_ok_and(|identity| directories.any(|directory| path_of(directory, identity, SIGNATURE).exists()))
    }

    fn identity(&self, source: &Source) -> Result<Digest> {
        Digest::of_value(&(self.fingerprint, source.options.tier, &source.namespace, source.digest))
    }

    fn lock_for(&self, identity: Digest) -> Arc<tokio::sync::Mutex<()>> {
        let mut locks = self.locks.lock();
        locks.retain(|_, lock| lock.strong_count() > 0);
        let lock = locks.get(&identity).and_then(Weak::upgrade).unwrap_or_default();
        locks.insert(identity, Arc::downgrade(&lock));
        lock
    }

    async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let cache = self.clone();
        tokio::task::spawn_blocking(move || work(&cache)).await.map_err(Error::wrap_internal)?
    }

    fn make_room(&self) -> Result<()> {
        let mut files = Vec::new();
        for entry in fs::read_dir(&self.directory)?.flatten() {
            if let (true, Ok(metadata)) = (entry.path().extension() == Some(CODE.as_ref()), entry.metadata()) {
                files.push((metadata.modified()?, metadata.len(), entry.path()));
            }
        }
        files.sort();
        let mut total: u64 = files.iter().map(|(_, size, _)| size).sum();
        for (_, size, path) in files {
            if total <= MAX_CACHE_BYTES {
                break;
            }
            let _ = fs::remove_file(path.with_extension(SIGNATURE));
            let _ = fs::remove_file(path);
            total -= size;
        }
        Ok(())
    }
}

fn unloadable(error: wasmtime::Error) -> Error {
    Error::invalid(format_args!("the compiled code cannot be loaded: {error:#}"))
}

#[allow(unsafe_code, reason = "this is where compiled code is mapped")]
fn map_module(engine: &Engine, path: &Path) -> Result<Module> {
    // SAFETY: the file is signed, as above; or it is a snapshot, which this worker wrote itself, where
    // no guest can reach, and has checked for damage. Neither is written to after it has its name.
    unsafe { Module::deserialize_file(engine, path) }.map_err(unloadable)
}

/// A snapshot has a little code, so it cannot be mapped from a `noexec` file system, as /dev/shm often is. It is then
/// copied into memory.
#[allow(unsafe_code, reason = "this is where compiled code is mapped")]
pub(crate) fn map_snapshot(engine: &Engine, path: &Path) -> Result<Module> {
    map_module(engine, path).or_else(|_| {
        let bytes = fs::read(path)?;
        // SAFETY: these are the bytes of a snapshot that `map_module` would trust.
        unsafe { Module::deserialize(engine, bytes) }.map_err(unloadable)
    })
}

fn path_of(directory: &Path, identity: Digest, extension: &str) -> PathBuf {
    directory.join(format!("{identity}.{extension}"))
}

fn verified(directory: &Path, key: &VerifyingKey, identity: Digest) -> Result<(PathBuf, Vec<u8>)> {
    let path = path_of(directory, identity, CODE);
    let (file, signature) = (File::open(&path)?, fs::read(path_of(directory, identity, SIGNATURE))?);
    if !key.verifies(identity, Hasher::read_all(&file)?, &signature) {
        tracing::warn!("{} is damaged, or was not signed by this platform", path.display());
        return Err(Error::internal("the compiled code's signature is wrong"));
    }
    let _ = file.set_modified(SystemTime::now());
    Ok((path, signature))
}
