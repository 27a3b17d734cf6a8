//! Wraps wasmtime's `wasi:filesystem`, to charge every call that takes disk space to the guest's quota, and to move
//! calls on volumes to their threads.

use std::sync::Arc;

use bytes::Bytes;
use scission_model::LogStream;
use wasmtime::component::Resource;
use wasmtime_wasi::{
    filesystem::{Descriptor, Dir, WasiFilesystemCtxView},
    p2::{
        DynInputStream, DynOutputStream, FsError, FsResult, OutputStream, Pollable, StreamError, StreamResult,
        bindings::filesystem::types::{
            self, Advice, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntry, DirectoryEntryStream,
            ErrorCode, HostDescriptor, HostDirectoryEntryStream, MetadataHashValue, NewTimestamp, OpenFlags, PathFlags,
        },
    },
};

use super::{
    files::Files,
    volumes::{VolumeStream, VolumeThreads, on_threads},
};
use crate::{
    capability::View,
    limits::{DiskQuota, ENTRY_BYTES},
};

type Fd = Resource<Descriptor>;

impl View<'_, Files> {
    fn charge(&self, bytes: u64) -> FsResult<()> {
        self.state.quota.charge(bytes).map_err(FsError::trap)
    }

    /// wasmtime blocks as the source directory says. So if either directory is on a volume, this returns a copy of the
    /// source that blocks on the volume's threads. The caller must delete it from the table.
    fn source_on_volume(&mut self, source: &Fd, target: &Fd) -> FsResult<Option<(Fd, Arc<VolumeThreads>)>> {
        let Some(threads) = self.threads_for(source).or_else(|| self.threads_for(target)) else { return Ok(None) };
        let Descriptor::Dir(source) = self.core.table.get(source)? else { return Err(ErrorCode::NotDirectory.into()) };
        let copy = Dir::new(source.dir.try_clone()?, source.perms, source.open_mode, false);
        Ok(Some((self.core.table.push(Descriptor::Dir(copy))?, threads)))
    }

    fn metered(
        &mut self,
        stream: Resource<DynOutputStream>,
        threads: Option<Arc<VolumeThreads>>,
    ) -> FsResult<Resource<DynOutputStream>> {
        let inner = self.core.table.delete(stream)?;
        Ok(self.core.table.push::<DynOutputStream>(match threads {
            Some(threads) => Box::new(VolumeStream { inner, threads }),
            None => Box::new(Metered { inner, quota: self.state.quota.clone() }),
        })?)
    }
}

/// Defines methods that call wasmtime's own, and then charge the bytes after `=>`, if any are given.
macro_rules! delegate {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty $(=> $cost:expr)?;)*) => {$(
        async fn $name(&mut self, fd: Fd, $($argument: $type),*) -> FsResult<$result> {
            let (threads, mut filesystem) = (self.threads_for(&fd), self.filesystem());
            let done = on_threads(threads.as_deref(), HostDescriptor::$name(&mut filesystem, fd, $($argument),*)).await?;
            $(self.charge($cost)?;)?
            Ok(done)
        }
    )*};
}

impl HostDescriptor for View<'_, Files> {
    delegate! {
        advise(offset: u64, length: u64, advice: Advice) -> ();
        sync_data() -> ();
        sync() -> ();
        get_flags() -> DescriptorFlags;
        get_type() -> DescriptorType;
        set_times(accessed: NewTimestamp, modified: NewTimestamp) -> ();
        set_times_at(flags: PathFlags, path: String, accessed: NewTimestamp, modified: NewTimestamp) -> ();
        read(length: u64, offset: u64) -> (Vec<u8>, bool);
        read_directory() -> Resource<DirectoryEntryStream>;
        stat() -> DescriptorStat;
        remove_directory_at(path: String) -> ();
        unlink_file_at(path: String) -> ();
        metadata_hash() -> MetadataHashValue;
        set_size(size: u64) -> () => size;
        create_directory_at(path: String) -> () => ENTRY_BYTES;
        symlink_at(target: String, path: String) -> () => ENTRY_BYTES;
    }

    /// A write of one byte, far from the last, takes a whole block.
    async fn write(&mut self, fd: Fd, bytes: Vec<u8>, offset: u64) -> FsResult<u64> {
        let threads = self.threads_for(&fd);
        let written = on_threads(threads.as_deref(), self.filesystem().write(fd, bytes, offset)).await?;
        self.charge(written.max(ENTRY_BYTES)).map(|()| written)
    }

    async fn rename_at(&mut self, fd: Fd, old: String, directory: Fd, new: String) -> FsResult<()> {
        let Some((source, threads)) = self.source_on_volume(&fd, &directory)? else {
            return self.filesystem().rename_at(fd, old, directory, new).await;
        };
        let renamed =
            on_threads(Some(&threads), self.filesystem().rename_at(Fd::new_borrow(source.rep()), old, directory, new))
                .await;
        self.core.table.delete(source)?;
        renamed
    }

    async fn link_at(&mut self, fd: Fd, flags: PathFlags, old: String, directory: Fd, new: String) -> FsResult<()> {
        self.charge(ENTRY_BYTES)?;
        let Some((source, threads)) = self.source_on_volume(&fd, &directory)? else {
            return self.filesystem().link_at(fd, flags, old, directory, new).await;
        };
        let linked = on_threads(
            Some(&threads),
            self.filesystem().link_at(Fd::new_borrow(source.rep()), flags, old, directory, new),
        )
        .await;
        self.core.table.delete(source)?;
        linked
    }

    async fn stat_at(&mut self, fd: Fd, flags: PathFlags, path: String) -> FsResult<DescriptorStat> {
        let (path, threads) = (self.as_stored(fd.rep(), path).await, self.threads_for(&fd));
        on_threads(threads.as_deref(), self.filesystem().stat_at(fd, flags, path)).await
    }

    async fn metadata_hash_at(&mut self, fd: Fd, flags: PathFlags, path: String) -> FsResult<MetadataHashValue> {
        let (path, threads) = (self.as_stored(fd.rep(), path).await, self.threads_for(&fd));
        on_threads(threads.as_deref(), self.filesystem().metadata_hash_at(fd, flags, path)).await
    }

    async fn readlink_at(&mut self, fd: Fd, path: String) -> FsResult<String> {
        let (path, threads) = (self.as_stored(fd.rep(), path).await, self.threads_for(&fd));
        on_threads(threads.as_deref(), self.filesystem().readlink_at(fd, path)).await
    }

    async fn open_at(
        &mut self,
        fd: Fd,
        follow: PathFlags,
        path: String,
        open: OpenFlags,
        flags: DescriptorFlags,
    ) -> FsResult<Fd> {
        let only_reads = !flags.intersects(DescriptorFlags::WRITE | DescriptorFlags::MUTATE_DIRECTORY)
            && !open.intersects(OpenFlags::CREATE | OpenFlags::TRUNCATE);
        let path = if only_reads { self.as_stored(fd.rep(), path).await } else { path };
        let threads = self.threads_for(&fd);
        let mut filesystem = match self.state.volumes.as_mut().filter(|_| threads.is_some()) {
            Some(volumes) => WasiFilesystemCtxView { ctx: &mut volumes.context, table: &mut self.core.table },
            None => self.filesystem(),
        };
        let opened = on_threads(threads.as_deref(), filesystem.open_at(fd, follow, path, open, flags)).await;
        let opened = opened.inspect_err(|error| {
            if only_reads && error.downcast_ref() == Some(&ErrorCode::NotPermitted) {
                (self.state.output)(
                    LogStream::Platform,
                    b"a path was refused, as it leads out of the directories that a guest is given\n",
                );
            }
        })?;
        match (self.core.table.get(&opened)?, self.state.volumes.as_mut().filter(|_| threads.is_some())) {
            (descriptor, Some(volumes)) => volumes.add(&opened, descriptor),
            (Descriptor::File(file), None) if !file.perms.write_not_permitted() => self.state.quota.watch(&file.file),
            _ => {}
        }
        self.charge(if open.contains(OpenFlags::CREATE) { ENTRY_BYTES } else { 0 }).map(|()| opened)
    }

    async fn is_same_object(&mut self, one: Fd, other: Fd) -> wasmtime::Result<bool> {
        let threads = self.threads_for(&one).or_else(|| self.threads_for(&other));
        on_threads(threads.as_deref(), self.filesystem().is_same_object(one, other)).await
    }

    fn read_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynInputStream>> {
        let (threads, stream) = (self.threads_for(&fd), self.filesystem().read_via_stream(fd, offset)?);
        let Some(threads) = threads else { return Ok(stream) };
        let inner = self.core.table.delete(stream)?;
        Ok(self.core.table.push::<DynInputStream>(Box::new(VolumeStream { inner, threads }))?)
    }

    fn write_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynOutputStream>> {
        self.charge(ENTRY_BYTES)?;
        let threads = self.threads_for(&fd);
        self.filesystem().write_via_stream(fd, offset).and_then(|stream| self.metered(stream, threads))
    }

    fn append_via_stream(&mut self, fd: Fd) -> FsResult<Resource<DynOutputStream>> {
        let threads = self.threads_for(&fd);
        self.filesystem().append_via_stream(fd).and_then(|stream| self.metered(stream, threads))
    }

    fn drop(&mut self, fd: Fd) -> wasmtime::Result<()> {
        let index = fd.rep();
        HostDescriptor::drop(&mut self.filesystem(), fd)?;
        self.state.volumes.iter_mut().for_each(|volumes| volumes.close(index));
        Ok(())
    }
}

impl HostDirectoryEntryStream for View<'_, Files> {
    async fn read_directory_entry(
        &mut self,
        stream: Resource<DirectoryEntryStream>,
    ) -> FsResult<Option<DirectoryEntry>> {
        self.filesystem().read_directory_entry(stream).await
    }

    fn drop(&mut self, stream: Resource<DirectoryEntryStream>) -> wasmtime::Result<()> {
        HostDirectoryEntryStream::drop(&mut self.filesystem(), stream)
    }
}

impl types::Host for View<'_, Files> {
    fn convert_error_code(&mut self, error: FsError) -> wasmtime::Result<ErrorCode> {
        self.filesystem().convert_error_code(error)
    }

    fn filesystem_error_code(&mut self, error: Resource<wasmtime::Error>) -> wasmtime::Result<Option<ErrorCode>> {
        self.filesystem().filesystem_error_code(error)
    }
}

struct Metered {
    inner: DynOutputStream,
    quota: Arc<DiskQuota>,
}

impl Metered {
    fn charge(&self, bytes: &Bytes) -> StreamResult<()> {
        self.quota.charge(bytes.len() as u64).map_err(|error| StreamError::Trap(error.into()))
    }
}

#[async_trait::async_trait]
impl Pollable for Metered {
    async fn ready(&mut self) {
        self.inner.ready().await;
    }
}

#[async_trait::async_trait]
impl OutputStream for Metered {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.charge(&bytes)?;
        self.inner.write(bytes)
    }

    async fn blocking_write_and_flush(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.charge(&bytes)?;
        self.inner.blocking_write_and_flush(bytes).await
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
