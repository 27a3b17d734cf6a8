//! Snapshots: a loaded function's memory, in a file that instances map copy-on-write.
//!
//! A loader is compiled apart from its memory, which it imports from a *state*. A snapshot is another
//! state for the same code. Handles and tables are not in it, so an instance that has any to lose gives none.

mod glue;
mod rewrite;
mod state;
mod survey;

use std::{path::Path, sync::Arc};

pub(crate) use glue::CAPTURE;
pub(crate) use rewrite::split;
use scission_model::{Error, MIB, Result};
pub(crate) use state::IMPORT as STATE_IMPORT;
use wasmtime::{
    Store,
    component::{ComponentExportIndex, Instance, InstancePre, WasmList},
};

use crate::{Code, GuestError, Sandbox, code_cache, governor::governed, guest::Guest, wit};

/// Writing a snapshot takes a few times its size, outside any function's limit.
const MAX_BYTES: u64 = 128 * MIB;

/// A loader's exports for snapshots.
pub(crate) struct Resumable {
    suspend: ComponentExportIndex,
    pub resume: ComponentExportIndex,
    capture: ComponentExportIndex,
    maximum_pages: Option<u64>,
}

/// An instance's memory, not yet in a file.
pub struct Image {
    sandbox: Arc<Sandbox>,
    state: Vec<u8>,
}

/// A loader, linked to one function's file.
pub struct Snapshot {
    pub(crate) pre: InstancePre<Guest>,
    /// Where the guest's monotonic clock goes on from.
    pub(crate) clock: u64,
}

impl Resumable {
    pub fn of(code: &Code) -> Option<Self> {
        Some(Self {
            maximum_pages: code.base_state.as_ref()?.get_export(state::MEMORY)?.memory()?.maximum(),
            suspend: wit::find_export(code, wit::SUSPEND)?,
            resume: wit::find_export(code, wit::RESUME)?,
            capture: code.component.get_export_index(None, CAPTURE)?,
        })
    }

    /// The instance can go on afterwards. The inner error is why it gives no image, unless its loader declined.
    pub async fn capture(
        &self,
        sandbox: &Arc<Sandbox>,
        store: &mut Store<Guest>,
        instance: Instance,
    ) -> Result<Result<Image, Option<&'static str>>, GuestError> {
        let suspend = instance.get_typed_func::<(), (bool,)>(&mut *store, &self.suspend)?;
        if governed(suspend.call_async(&mut *store, ())).await? == (false,) {
            return Ok(Err(None));
        }
        let guest = store.data_mut();
        let is_too_large = guest.limiter.used() > MAX_BYTES || !guest.limiter.has_room(state::PAGE_BYTES as u64);
        if let Some(why) =
            guest.outside_ties().or(is_too_large.then_some("took 128 MiB, or all the memory that it may"))
        {
            return Ok(Err(Some(why)));
        }
        let capture = instance.get_typed_func::<(), (WasmList<u8>,)>(&mut *store, &self.capture)?;
        let fuel = store.hostcall_fuel();
        store.set_hostcall_fuel(usize::MAX);
        let (memory,) = governed(capture.call_async(&mut *store, ())).await?;
        store.set_hostcall_fuel(fuel);
        let state = state::saved(memory.as_le_slice(&*store), self.maximum_pages, store.data().clock.reading());
        Ok(Ok(Image { sandbox: sandbox.clone(), state }))
    }
}

impl Image {
    /// It blocks.
    pub fn write(self, path: &Path) -> Result<()> {
        Ok(std::fs::write(path, self.sandbox.engine.precompile_module(&self.state).map_err(Error::internal)?)?)
    }
}

impl Snapshot {
    pub(crate) fn open(sandbox: &Sandbox, code: &Code, path: &Path) -> Result<Self> {
        let state = code_cache::map_state(sandbox, path)?;
        let clock = state.name().and_then(|name| name.parse().ok()).unwrap_or(0);
        Ok(Self { pre: sandbox.link_to(code, Some(&state))?, clock })
    }
}
