//! What one guest can see and use. It gets nothing that its `Setup` does not name.

use std::sync::Arc;

use scission_model::{Diagnostic, LogStream, Name};
use wasmtime::{Store, component::ResourceTable};
use wasmtime_wasi::{
    WasiCtx, WasiCtxBuilder, WasiCtxView, WasiView,
    filesystem::Descriptor,
    p2::{DynInputStream, DynOutputStream},
};
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView, WasiHttpView};

use crate::{
    CpuShare, DiskQuota, GuestError, MemoryBudget, MemoryLimit, Mount, Neighbours, Network, Output, Sandbox,
    egress::Egress, guest_clock::GuestClock, memory::Limiter, output::Sink, replies::Replies, sockets::Sockets,
    tools::Tools,
};

/// Open files, streams and HTTP messages, which cost host memory and descriptors.
pub(crate) const MAX_HANDLES: usize = 2048;
const MAX_RANDOM_BYTES: u64 = 1 << 20;
/// What one call may have the host copy out of a guest, whose lists can name the same bytes many times.
const MAX_CALL_BYTES: usize = 64 << 20;

/// stdin, stdout and stderr, which a preview 1 adapter keeps open.
const STANDARD_STREAMS: usize = 3;

#[derive(Clone)]
pub struct Setup {
    pub arguments: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub mounts: Vec<Mount>,
    pub working_directory: &'static str,
    pub memory: MemoryLimit,
    pub budget: Arc<MemoryBudget>,
    pub disk: Arc<DiskQuota>,
    pub cpu: Option<Arc<CpuShare>>,
    /// Set for a function, which takes turns with those of other namespaces.
    pub namespace: Option<Name>,
    pub network: Network,
    pub neighbours: Option<Arc<dyn Neighbours>>,
    pub output: Output,
}

pub(crate) struct Guest {
    wasi: WasiCtx,
    http: WasiHttpCtx,
    table: ResourceTable,
    egress: Egress,
    pub disk: Arc<DiskQuota>,
    pub output: Output,
    pub sockets: Option<Arc<Sockets>>,
    pub tools: Option<Tools>,
    pub replies: Replies,
    pub unopened: Vec<Mount>,
    pub opened_count: usize,
    pub clock: GuestClock,
    pub limiter: Limiter,
    first_slice_ticks: u64,
    pub diagnostics: Vec<Diagnostic>,
}

impl Setup {
    pub(crate) fn wasi(&self) -> WasiCtxBuilder {
        let mut wasi = WasiCtxBuilder::new();
        wasi.args(&self.arguments)
            .envs(&self.variables)
            .initial_cwd(self.working_directory)
            .stdout(Sink(self.output.clone(), LogStream::Stdout))
            .stderr(Sink(self.output.clone(), LogStream::Stderr))
            .max_random_size(MAX_RANDOM_BYTES)
            .allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false)
            .allow_blocking_current_thread(true);
        wasi
    }
}

impl Guest {
    /// What it has done that a copy of its memory would not have, to complete "loading …".
    pub fn outside_ties(&mut self) -> Option<&'static str> {
        let (mut directories, mut streams, mut others) = (0, 0, 0);
        for handle in self.table.iter_mut() {
            match handle.downcast_ref() {
                Some(Descriptor::Dir(_)) => directories += 1,
                _ if handle.is::<DynInputStream>() || handle.is::<DynOutputStream>() => streams += 1,
                _ => others += 1,
            }
        }
        let has_handles = directories > self.opened_count || streams > STANDARD_STREAMS || others > 0;
        let has_connected = self.egress.was_used || self.sockets.as_ref().is_some_and(|sockets| sockets.was_used());
        let ties = [
            (has_connected, "used the network"),
            (self.disk.was_charged(), "wrote a file"),
            (has_handles, "left a file or a socket open"),
        ];
        ties.into_iter().find_map(|(has, tie)| has.then_some(tie))
    }
}

impl Sandbox {
    pub(crate) fn store(&self, setup: &Setup, wasi: WasiCtxBuilder) -> Store<Guest> {
        self.store_at(setup, wasi, GuestClock::at(0))
    }

    pub(crate) fn store_at(&self, setup: &Setup, mut wasi: WasiCtxBuilder, clock: GuestClock) -> Store<Guest> {
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_HANDLES);
        let guest = Guest {
            sockets: Sockets::allow(setup, &mut wasi),
            wasi: wasi.monotonic_clock(clock).build(),
            clock,
            unopened: setup.mounts.clone(),
            opened_count: 0,
            http: WasiHttpCtx::new(),
            table,
            egress: Egress::new(setup),
            disk: setup.disk.clone(),
            output: setup.output.clone(),
            limiter: Limiter::new(setup.memory, setup.budget.clone()),
            first_slice_ticks: 1,
            tools: None,
            replies: Replies::default(),
            diagnostics: Vec::new(),
        };
        let mut store = Store::new(&self.engine, guest);
        store.limiter(|guest| &mut guest.limiter);
        store.set_hostcall_fuel(MAX_CALL_BYTES);
        self.schedule(&mut store, setup);
        store
    }

    /// Gives an instance that has had nothing of its own all that `setup` names.
    pub(crate) fn adopt(&self, store: &mut Store<Guest>, setup: &Setup) -> Result<(), GuestError> {
        let mut limiter = Limiter::new(setup.memory, setup.budget.clone());
        let guest = store.data_mut();
        limiter.inherit(&guest.limiter)?;
        let mut wasi = setup.wasi();
        wasi.monotonic_clock(guest.clock);
        guest.unopened.clone_from(&setup.mounts);
        guest.sockets = Sockets::allow(setup, &mut wasi);
        (guest.wasi, guest.egress, guest.limiter) = (wasi.build(), Egress::new(setup), limiter);
        (guest.disk, guest.output) = (setup.disk.clone(), setup.output.clone());
        self.schedule(store, setup);
        Ok(())
    }

    fn schedule(&self, store: &mut Store<Guest>, setup: &Setup) {
        let (clock, share, namespace) = (self.clock.clone(), setup.cpu.clone(), setup.namespace.clone());
        // The next tick may be a moment away, and a short request that yields to it only makes the
        // next one start another instance. A throttled guest is charged by the tick, so it misses none.
        store.data_mut().first_slice_ticks = if share.is_some() { 1 } else { 2 };
        store.epoch_deadline_callback(move |_| clock.on_tick(share.as_deref(), namespace.clone()));
        self.start_slice(store);
    }

    /// Call before entering a guest.
    pub(crate) fn start_slice(&self, store: &mut Store<Guest>) {
        store.set_epoch_deadline(store.data().first_slice_ticks);
        self.clock.keep_ticking();
    }
}

impl WasiView for Guest {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl WasiHttpView for Guest {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView { hooks: &mut self.egress, table: &mut self.table, ctx: &mut self.http }
    }
}
