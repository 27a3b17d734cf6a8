//! A directory of the host that a guest is given.

use std::{
    borrow::Cow,
    io::ErrorKind::{QuotaExceeded, StorageFull},
    path::PathBuf,
};

use wasmtime_wasi::{FsPerms, WasiCtxBuilder};

#[derive(Debug, Clone)]
pub struct Mount {
    pub host: PathBuf,
    pub guest: Cow<'static, str>,
    pub access: Access,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    /// As `Write`, but the directory is created only when the guest first opens its directories.
    Create,
}

impl Mount {
    pub fn new(host: impl Into<PathBuf>, guest: impl Into<Cow<'static, str>>, access: Access) -> Self {
        Self { host: host.into(), guest: guest.into(), access }
    }

    pub(super) fn permissions(&self) -> FsPerms {
        if self.access == Access::Read { FsPerms::ReadOnly } else { FsPerms::ReadWrite }
    }

    /// Returns false, and adds nothing, if the directory must be created and the disk is full.
    pub(super) fn add_to(&self, wasi: &mut WasiCtxBuilder) -> wasmtime::Result<bool> {
        if self.access == Access::Create {
            match std::fs::create_dir_all(&self.host) {
                Err(error) if matches!(error.kind(), StorageFull | QuotaExceeded) => return Ok(false),
                created => created?,
            }
        }
        wasi.preopened_dir(&self.host, &self.guest, self.permissions()).map(|_| true)
    }
}
