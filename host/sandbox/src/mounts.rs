//! A guest's directories. They are opened when it first asks for any, which most requests to a snapshot never do.

use std::{borrow::Cow, path::PathBuf};

use scission_model::Error;
use wasmtime::component::{HasSelf, Linker, Resource};
use wasmtime_wasi::{
    FsPerms, WasiCtxBuilder,
    filesystem::{Descriptor, WasiFilesystemView},
    p2::bindings::filesystem::preopens,
};

use crate::{GuestError, guest::Guest};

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
    /// To write in, and made only when it is opened.
    Create,
}

impl Mount {
    pub fn new(host: impl Into<PathBuf>, guest: impl Into<Cow<'static, str>>, access: Access) -> Self {
        Self { host: host.into(), guest: guest.into(), access }
    }

    fn add_to(&self, wasi: &mut WasiCtxBuilder) -> wasmtime::Result<()> {
        if self.access == Access::Create {
            std::fs::create_dir_all(&self.host)?;
        }
        let permissions = if self.access == Access::Read { FsPerms::ReadOnly } else { FsPerms::ReadWrite };
        wasi.preopened_dir(&self.host, &self.guest, permissions).map(drop)
    }
}

/// Puts this module's call in the place of wasmtime's own, which it then calls.
pub(crate) fn open_on_use(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    preopens::add_to_linker::<_, HasSelf<Guest>>(linker.allow_shadowing(true), |guest| guest)
}

impl preopens::Host for Guest {
    fn get_directories(&mut self) -> wasmtime::Result<Vec<(Resource<Descriptor>, String)>> {
        if !self.unopened.is_empty() {
            let mut wasi = WasiCtxBuilder::new();
            // Files are local and mostly cached; a hop to another thread costs more than the call.
            wasi.allow_blocking_current_thread(true);
            for mount in std::mem::take(&mut self.unopened) {
                let failed = |error| Error::internal(format_args!("cannot open {}: {error}", mount.host.display()));
                mount.add_to(&mut wasi).map_err(|error| GuestError::from(failed(error)))?;
                self.opened_count += 1;
            }
            std::mem::swap(self.filesystem().ctx, wasi.build().filesystem());
        }
        preopens::Host::get_directories(&mut self.filesystem())
    }
}
