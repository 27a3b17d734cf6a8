//! Snapshots: a loaded function's memory, in a file that instances map copy-on-write.
//!
//! The file holds a module with only that memory, which a loader imports once `scission_rewrite` has rewritten it.
//! It holds no handles or tables, so an instance that would lose any is not snapshotted.

use std::{path::Path, sync::Arc};

use scission_model::{Error, MIB, Result};
use scission_rewrite::{CAPTURE_EXPORT, state};
use wasmtime::{
    Store,
    component::{ComponentExportIndex, Instance, InstancePre, WasmList},
};

use crate::{
    capability::Obstacle,
    engine::{Code, map_snapshot},
    error::GuestError,
    exports::snapshots,
    guest::Guest,
    limits::governed,
    monotonic_clock::GuestClock,
    sandbox::{Sandbox, Setup},
};

/// Writing a snapshot takes a few times its size in memory, outside any function's limit.
const MAX_BYTES: u64 = 128 * MIB;

/// The exports of a loader that supports snapshots.
pub(crate) struct Resumable {
    hooks: snapshots::GuestIndices,
    capture: ComponentExportIndex,
    maximum_pages: Option<u64>,
}

/// The outcome of asking an instance for a snapshot.
pub enum Capture {
    Taken(Image),
    /// The loader asked for no snapshot.
    Declined,
    /// Holds what the function did to rule one out, as a phrase that follows "loading".
    RuledOut(&'static str),
}

/// An instance's memory, not yet in a file.
pub struct Image {
    sandbox: Arc<Sandbox>,
    state: Vec<u8>,
}

/// A loader, linked to one function's snapshot file.
pub struct Snapshot {
    pre: InstancePre<Guest>,
    /// The reading of the guest's monotonic clock when the snapshot was taken.
    clock: u64,
}

impl Resumable {
    pub fn of(code: &Code, pre: &InstancePre<Guest>) -> Option<Self> {
        Some(Self {
            maximum_pages: code.base_state.as_ref()?.get_export(state::MEMORY)?.memory()?.maximum(),
            hooks: snapshots::GuestIndices::new(pre).ok()?,
            capture: code.component.get_export_index(None, CAPTURE_EXPORT)?,
        })
    }

    /// The instance remains usable afterwards.
    pub async fn capture(
        &self,
        sandbox: &Arc<Sandbox>,
        store: &mut Store<Guest>,
        instance: Instance,
    ) -> Result<Capture, GuestError> {
        let Ok(hooks) = self.hooks.load(&mut *store, &instance) else {
            return Ok(Capture::RuledOut("found that the loader's `suspend` or `resume` has the wrong type"));
        };
        if !governed(hooks.call_suspend(&mut *store)).await? {
            return Ok(Capture::Declined);
        }
        if let Some(Obstacle(why)) = obstacle(store.data_mut()) {
            return Ok(Capture::RuledOut(why));
        }
        let capture = instance.get_typed_func::<(), (WasmList<u8>,)>(&mut *store, &self.capture)?;
        let fuel = store.hostcall_fuel();
        store.set_hostcall_fuel(usize::MAX);
        let (memory,) = governed(capture.call_async(&mut *store, ())).await?;
        store.set_hostcall_fuel(fuel);
        let state = state::saved(memory.as_le_slice(&*store), self.maximum_pages, store.data().clock.reading());
        Ok(Capture::Taken(Image { sandbox: sandbox.clone(), state }))
    }

    pub async fn resume(
        &self,
        sandbox: &Sandbox,
        snapshot: &Snapshot,
        setup: &Setup,
    ) -> Result<(Store<Guest>, Instance), GuestError> {
        let mut store = sandbox.store_with(setup, GuestClock::at(snapshot.clock), |_| {});
        let instance = sandbox.instantiate_on_image(&snapshot.pre, &mut store).await?;
        governed(self.hooks.load(&mut store, &instance)?.call_resume(&mut store)).await?;
        Ok((store, instance))
    }
}

/// Returns why this instance cannot be snapshotted, such as an open file.
fn obstacle(guest: &mut Guest) -> Option<Obstacle> {
    guest.capability_obstacle().or_else(|| {
        if guest.core.table.iter_mut().any(|handle| !Guest::is_reopened(handle)) {
            return Some(Obstacle::OPEN_HANDLE);
        }
        let limiter = &guest.core.limiter;
        let is_too_large = limiter.used() > MAX_BYTES || !limiter.has_room(state::PAGE_BYTES as u64);
        is_too_large.then_some(Obstacle("took 128 MiB, or all of the function's memory limit"))
    })
}

impl Image {
    /// This blocks.
    pub fn write(self, path: &Path) -> Result<()> {
        Ok(std::fs::write(path, self.sandbox.engine.precompile_module(&self.state).map_err(Error::wrap_internal)?)?)
    }
}

impl Snapshot {
    pub(crate) fn open(sandbox: &Sandbox, code: &Code, path: &Path) -> Result<Self> {
        let state = map_snapshot(&sandbox.engine, path)?;
        let clock = state.name().and_then(|name| name.parse().ok()).unwrap_or(0);
        Ok(Self { pre: sandbox.link(code, Some(&state))?, clock })
    }
}
