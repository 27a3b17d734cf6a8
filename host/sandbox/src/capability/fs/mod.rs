//! `wasi:filesystem`: a guest's directories, under its disk quota.

mod files;
mod metering;
mod mounts;
mod spelling;
mod volumes;

use std::any::Any;

pub use files::{Files, FilesGrant};
pub use mounts::{Access, Mount};
pub use volumes::VolumeThreads;
use volumes::Volumes;
use wasmtime::component::Linker;
use wasmtime_wasi::{
    filesystem::Descriptor,
    p2::bindings::filesystem::{preopens, types},
};

use super::{Capability, Context, Has, Obstacle, View, ViewOf};

impl Capability for Files {
    type Grant = FilesGrant;

    /// Replaces wasmtime's own functions with ours, which call them.
    fn link<T: Has<Self>>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
        types::add_to_linker::<T, ViewOf<Self>>(linker.allow_shadowing(true), T::view)?;
        preopens::add_to_linker::<T, ViewOf<Self>>(linker, T::view)
    }

    fn new(FilesGrant { mounts, volumes, quota }: &FilesGrant, context: &mut Context<'_>) -> Self {
        Self {
            unopened: mounts.clone(),
            opened_count: 0,
            volumes: volumes.clone().map(Volumes::new),
            quota: quota.clone(),
            output: context.output.clone(),
        }
    }

    fn snapshot_obstacle(View { state, core }: View<'_, Self>) -> Option<Obstacle> {
        if state.quota.was_charged() {
            return Some(Obstacle("wrote a file"));
        }
        let directories = core.table.iter_mut().filter(|handle| Self::is_reopened(&**handle)).count();
        (directories > state.opened_count).then_some(Obstacle::OPEN_HANDLE)
    }

    fn is_reopened(handle: &dyn Any) -> bool {
        matches!(handle.downcast_ref(), Some(Descriptor::Dir(_)))
    }
}
