//! A directory of the host that a guest is given.

use std::{borrow::Cow, path::PathBuf};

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

    pub(super) fn add_to(&self, wasi: &mut WasiCtxBuilder) -> wasmtime::Result<()> {
        if self.access == Access::Create {
            std::fs::create_dir_all(&self.host)?;
        }
        let permissions = if self.access == Access::Read { FsPerms::ReadOnly } else { FsPerms::ReadWrite };
        wasi.preopened_dir(&self.host, &self.guest, permissions).map(drop)
    }
}
