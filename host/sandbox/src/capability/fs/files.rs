//! One instance's directories. They are opened when it first asks for any, which most requests to a snapshot never do.

use std::sync::Arc;

use scission_model::{Error, LogStream};
use wasmtime::component::Resource;
use wasmtime_wasi::{
    WasiCtxBuilder,
    filesystem::{Descriptor, WasiFilesystemCtxView},
    p2::bindings::filesystem::preopens,
};

use super::{
    mounts::Mount,
    volumes::{VolumeGrant, VolumeThreads, Volumes},
};
use crate::{
    capability::{Output, View},
    error::GuestError,
    limits::DiskQuota,
};

#[derive(Clone)]
pub struct FilesGrant {
    pub mounts: Vec<Mount>,
    pub volumes: Option<VolumeGrant>,
    pub quota: Arc<DiskQuota>,
}

impl Default for FilesGrant {
    fn default() -> Self {
        Self { mounts: Vec::new(), volumes: None, quota: DiskQuota::new(Vec::new(), 0, "") }
    }
}

pub struct Files {
    pub(super) unopened: Vec<Mount>,
    pub(super) opened_count: usize,
    pub(super) volumes: Option<Volumes>,
    pub(super) quota: Arc<DiskQuota>,
    pub(super) output: Output,
}

impl View<'_, Files> {
    /// wasmtime's own implementation.
    pub(super) fn filesystem(&mut self) -> WasiFilesystemCtxView<'_> {
        WasiFilesystemCtxView { ctx: self.core.wasi.filesystem(), table: &mut self.core.table }
    }

    pub(super) fn threads_for(&self, fd: &Resource<Descriptor>) -> Option<Arc<VolumeThreads>> {
        self.state.volumes.as_ref()?.threads_for(fd)
    }
}

impl preopens::Host for View<'_, Files> {
    fn get_directories(&mut self) -> wasmtime::Result<Vec<(Resource<Descriptor>, String)>> {
        if !self.state.unopened.is_empty() {
            let mut wasi = WasiCtxBuilder::new();
            // Files are local and mostly cached; a hop to another thread costs more than the call.
            wasi.allow_blocking_current_thread(true);
            for mount in std::mem::take(&mut self.state.unopened) {
                let failed = |error| Error::internal(format_args!("cannot open {}: {error}", mount.host.display()));
                if mount.add_to(&mut wasi).map_err(|error| GuestError::from(failed(error)))? {
                    self.state.opened_count += 1;
                } else {
                    let note = format!("this instance has no {}, because the server's disk is full\n", mount.guest);
                    (self.state.output)(LogStream::Platform, note.as_bytes());
                }
            }
            std::mem::swap(self.filesystem().ctx, wasi.build().filesystem());
        }
        let mut directories = preopens::Host::get_directories(&mut self.filesystem())?;
        if let Some(volumes) = &mut self.state.volumes {
            directories.extend(volumes.preopens(&mut self.core.table)?);
        }
        Ok(directories)
    }
}
