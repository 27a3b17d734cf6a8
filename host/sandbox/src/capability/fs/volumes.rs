//! Volumes, which may stall, as a network file system does. Their I/O runs on threads that belong to one function, so a
//! stall holds up only that function, and its time limit still applies.

use std::{collections::HashMap, fs::File, io, pin::pin, sync::Arc};

use bytes::Bytes;
use scission_model::{Error, Result};
use tokio::runtime::{Builder, Handle, Runtime};
use wasmtime::component::{Resource, ResourceTable};
use wasmtime_wasi::{
    OpenMode,
    filesystem::{Descriptor, Dir, WasiFilesystemCtx},
    p2::{DynInputStream, DynOutputStream, InputStream, OutputStream, Pollable, StreamResult},
};

use super::mounts::{Access, Mount};

/// How many of a function's calls may be in progress on its volumes. Further ones wait.
const MAX_THREADS: usize = 32;

/// A function's threads, which start as they are needed. wasmtime's file system blocks on the current Tokio runtime's
/// threads, so these belong to a runtime, which does nothing else.
pub struct VolumeThreads {
    handle: Handle,
    runtime: Option<Runtime>,
}

impl VolumeThreads {
    pub fn new() -> io::Result<Arc<Self>> {
        let runtime = Builder::new_current_thread().max_blocking_threads(MAX_THREADS).thread_name("volume").build()?;
        Ok(Arc::new(Self { handle: runtime.handle().clone(), runtime: Some(runtime) }))
    }

    /// Opens the volumes' directories for one instance.
    pub async fn open(self: &Arc<Self>, mounts: Vec<Mount>) -> Result<VolumeGrant> {
        let open = |mount: Mount| {
            let failed = |error| Error::internal(format_args!("cannot open the volume at {}: {error}", mount.guest));
            let mode = if mount.access == Access::Read { OpenMode::READ } else { OpenMode::READ | OpenMode::WRITE };
            let directory = Dir::new(File::open(&mount.host).map_err(failed)?, mount.permissions(), mode, false);
            Ok((directory, mount.guest.into_owned()))
        };
        let opened = self.handle.spawn_blocking(move || mounts.into_iter().map(open).collect::<Result<_>>());
        Ok(VolumeGrant { threads: self.clone(), directories: opened.await.map_err(Error::wrap_internal)?? })
    }

    fn enter<T>(&self, call: impl FnOnce() -> T) -> T {
        let _entered = self.handle.enter();
        call()
    }

    async fn run<T>(&self, call: impl Future<Output = T>) -> T {
        let mut call = pin!(call);
        std::future::poll_fn(|context| self.enter(|| call.as_mut().poll(context))).await
    }

    /// Closing a file can block too.
    fn close(&self, files: impl Send + 'static) {
        self.handle.spawn_blocking(move || drop(files));
    }
}

impl Drop for VolumeThreads {
    /// A stalled thread is not waited for.
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

/// One instance's volumes, each with its path in the guest.
#[derive(Clone)]
pub struct VolumeGrant {
    threads: Arc<VolumeThreads>,
    directories: Vec<(Dir, String)>,
}

/// What one instance has open on its volumes.
pub(super) struct Volumes {
    grant: VolumeGrant,
    /// A second reference to each descriptor, by its index in the instance's table, so that the table never closes one.
    open: HashMap<u32, Descriptor>,
    /// What is opened through this context does not block the calling thread.
    pub context: WasiFilesystemCtx,
}

impl Volumes {
    pub fn new(grant: VolumeGrant) -> Self {
        Self { grant, open: HashMap::new(), context: WasiFilesystemCtx::default() }
    }

    pub fn preopens(&mut self, table: &mut ResourceTable) -> wasmtime::Result<Vec<(Resource<Descriptor>, String)>> {
        let mut preopens = Vec::new();
        for (directory, path) in self.grant.directories.clone() {
            let fd = table.push(Descriptor::Dir(directory))?;
            self.add(&fd, table.get(&fd)?);
            preopens.push((fd, path));
        }
        Ok(preopens)
    }

    pub fn add(&mut self, fd: &Resource<Descriptor>, descriptor: &Descriptor) {
        self.open.insert(fd.rep(), descriptor.clone());
    }

    /// Call this after the table has dropped the descriptor.
    pub fn close(&mut self, index: u32) {
        self.open.remove(&index).into_iter().for_each(|descriptor| self.grant.threads.close(descriptor));
    }

    /// Returns the threads to use, if the descriptor is on a volume.
    pub fn threads_for(&self, fd: &Resource<Descriptor>) -> Option<Arc<VolumeThreads>> {
        self.open.contains_key(&fd.rep()).then(|| self.grant.threads.clone())
    }
}

impl Drop for Volumes {
    fn drop(&mut self) {
        self.grant.threads.close((std::mem::take(&mut self.open), std::mem::take(&mut self.grant.directories)));
    }
}

/// Runs one of wasmtime's file system calls. If it blocks, it does so on `threads`.
pub(super) async fn on_threads<T>(threads: Option<&VolumeThreads>, call: impl Future<Output = T>) -> T {
    match threads {
        Some(threads) => threads.run(call).await,
        None => call.await,
    }
}

/// A stream of a file on a volume.
pub(super) struct VolumeStream<S> {
    pub inner: S,
    pub threads: Arc<VolumeThreads>,
}

#[async_trait::async_trait]
impl Pollable for VolumeStream<DynInputStream> {
    async fn ready(&mut self) {
        self.threads.run(self.inner.ready()).await;
    }
}

#[async_trait::async_trait]
impl InputStream for VolumeStream<DynInputStream> {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        self.threads.enter(|| self.inner.read(size))
    }

    async fn blocking_read(&mut self, size: usize) -> StreamResult<Bytes> {
        self.threads.run(self.inner.blocking_read(size)).await
    }

    async fn cancel(&mut self) {
        self.inner.cancel().await;
    }
}

#[async_trait::async_trait]
impl Pollable for VolumeStream<DynOutputStream> {
    async fn ready(&mut self) {
        self.inner.ready().await;
    }
}

#[async_trait::async_trait]
impl OutputStream for VolumeStream<DynOutputStream> {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.threads.enter(|| self.inner.write(bytes))
    }

    async fn blocking_write_and_flush(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.threads.run(self.inner.blocking_write_and_flush(bytes)).await
    }

    fn flush(&mut self) -> StreamResult<()> {
        self.inner.flush()
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        self.inner.check_write()
    }

    async fn cancel(&mut self) {
        self.inner.cancel().await;
    }
}
