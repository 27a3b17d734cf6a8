//! The trait that every capability implements, and the parts of an instance that it can reach.

use std::{any::Any, marker::PhantomData, sync::Arc};

use scission_model::LogStream;
use wasmtime::component::{HasData, Linker, ResourceTable};
use wasmtime_wasi::{WasiCtx, WasiCtxBuilder};
use wasmtime_wasi_http::WasiHttpView;

use crate::limits::{Limiter, SlowWork};

/// Receives what a guest prints, and the platform's notes about it. It must not block, and must bound what it keeps.
pub type Output = Arc<dyn Fn(LogStream, &[u8]) + Send + Sync>;

/// One capability's state in one instance. The only default refuses, so an omission allows nothing.
pub trait Capability: Sized + Send + 'static {
    /// What the worker allows a guest, with any backend that serves it. The default allows nothing.
    type Grant: Clone + Default;

    /// Defines the capability's imports. It runs once for each engine, after WASI's own are defined.
    /// To replace one of those, call `allow_shadowing` first.
    fn link<T: Has<Self>>(linker: &mut Linker<T>) -> wasmtime::Result<()>;

    /// Runs when an instance is created, and again when a spare instance is assigned to a function.
    fn new(grant: &Self::Grant, context: &mut Context<'_>) -> Self;

    /// Returns why a copy of the instance's memory would not be a faithful copy of the instance. It runs once, after
    /// the function has loaded.
    fn snapshot_obstacle(view: View<'_, Self>) -> Option<Obstacle>;

    /// Whether a resumed instance opens such a handle again by itself. Any other open handle rules out a snapshot.
    fn is_reopened(_handle: &dyn Any) -> bool {
        false
    }
}

/// What a function did while it loaded that rules out a snapshot, as a phrase that follows "loading".
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Obstacle(pub &'static str);

impl Obstacle {
    pub const OPEN_HANDLE: Self = Self("left a file or a socket open");
}

/// What a capability is given while its instance is being built.
pub struct Context<'a> {
    pub wasi: &'a mut WasiCtxBuilder,
    pub output: &'a Output,
}

/// The state that all of an instance's capabilities share.
pub struct Core {
    pub wasi: WasiCtx,
    pub table: ResourceTable,
    pub limiter: Limiter,
    pub slow_work: SlowWork,
}

/// What a capability sees during a host call. Its generated `Host` traits are implemented on this.
pub struct View<'a, C> {
    pub state: &'a mut C,
    pub core: &'a mut Core,
}

/// Names a capability's `View` to a generated `add_to_linker`.
pub struct ViewOf<C>(PhantomData<C>);

impl<C: 'static> HasData for ViewOf<C> {
    type Data<'a> = View<'a, C>;
}

/// A store's data that holds the capability `C`. Through this, a capability needs no knowledge of the others.
pub trait Has<C>: WasiHttpView + Send + 'static {
    fn view(&mut self) -> View<'_, C>;
}
