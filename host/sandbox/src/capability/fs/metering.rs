//! Wraps wasmtime's `wasi:filesystem`, to charge every call that takes disk space to the guest's quota.

use std::sync::Arc;

use bytes::Bytes;
use scission_model::LogStream;
use wasmtime::component::Resource;
use wasmtime_wasi::{
    filesystem::Descriptor,
    p2::{
        DynInputStream, DynOutputStream, FsError, FsResult, OutputStream, Pollable, StreamError, StreamResult,
        bindings::filesystem::types::{
            self, Advice, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntry, DirectoryEntryStream,
            ErrorCode, HostDescriptor, HostDirectoryEntryStream, MetadataHashValue, NewTimestamp, OpenFlags, PathFlags,
        },
    },
};

use super::files::Files;
use crate::{
    capability::View,
    limits::{DiskQuota, ENTRY_BYTES},
};

type Fd = Resource<Descriptor>;

impl View<'_, Files> {
    fn charge(&self, bytes: u64) -> FsResult<()> {
        self.state.quota.charge(bytes).map_err(FsError::trap)
    }

    fn metered(&mut self, stream: Resource<DynOutputStream>) -> FsResult<Resource<DynOutputStream>> {
        let (quota, table) = (self.state.quota.clone(), self.filesystem().table);
        let inner = table.delete(stream)?;
        Ok(table.push::<DynOutputStream>(Box::new(Metered { inner, quota }))?)
    }
}

/// Defines methods that call wasmtime's own, and then charge the bytes after `=>`, if any are given.
macro_rules! delegate {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty $(=> $cost:expr)?;)*) => {$(
        async fn $name(&mut self, fd: Fd, $($argument: $type),*) -> FsResult<$result> {
            let done = HostDescriptor::$name(&mut self.filesystem(), fd, $($argument),*).await?;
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
        stat_at(flags: PathFlags, path: String) -> DescriptorStat;
        readlink_at(path: String) -> String;
        remove_directory_at(path: String) -> ();
        rename_at(old: String, directory: Fd, new: String) -> ();
        unlink_file_at(path: String) -> ();
        metadata_hash() -> MetadataHashValue;
        metadata_hash_at(flags: PathFlags, path: String) -> MetadataHashValue;
        set_size(size: u64) -> () => size;
        create_directory_at(path: String) -> () => ENTRY_BYTES;
        link_at(flags: PathFlags, old: String, directory: Fd, new: String) -> () => ENTRY_BYTES;
        symlink_at(target: String, path: String) -> () => ENTRY_BYTES;
    }

    /// A write of one byte, far from the last, takes a whole block.
    async fn write(&mut self, fd: Fd, bytes: Vec<u8>, offset: u64) -> FsResult<u64> {
        let written = self.filesystem().write(fd, bytes, offset).await?;
        self.charge(written.max(ENTRY_BYTES)).map(|()| written)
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
        let opened = self.filesystem().open_at(fd, follow, path, open, flags).await.inspect_err(|error| {
            if only_reads && error.downcast_ref() == Some(&ErrorCode::NotPermitted) {
                (self.state.output)(
                    LogStream::Platform,
                    b"a path was refused, as it leads out of the directories that a guest is given\n",
                );
            }
        })?;
        let quota = self.state.quota.clone();
        if let Descriptor::File(file) = self.filesystem().table.get(&opened)?
            && !file.perms.write_not_permitted()
        {
            quota.watch(&file.file);
        }
        self.charge(if open.contains(OpenFlags::CREATE) { ENTRY_BYTES } else { 0 }).map(|()| opened)
    }

    async fn is_same_object(&mut self, one: Fd, other: Fd) -> wasmtime::Result<bool> {
        self.filesystem().is_same_object(one, other).await
    }

    fn read_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynInputStream>> {
        self.filesystem().read_via_stream(fd, offset)
    }

    fn write_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynOutputStream>> {
        self.charge(ENTRY_BYTES)?;
        self.filesystem().write_via_stream(fd, offset).and_then(|stream| self.metered(stream))
    }

    fn append_via_stream(&mut self, fd: Fd) -> FsResult<Resource<DynOutputStream>> {
        self.filesystem().append_via_stream(fd).and_then(|stream| self.metered(stream))
    }

    fn drop(&mut self, fd: Fd) -> wasmtime::Result<()> {
        HostDescriptor::drop(&mut self.filesystem(), fd)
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
