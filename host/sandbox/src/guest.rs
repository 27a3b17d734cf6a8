//! What one guest can see and use. It gets nothing that its `Setup` does not name.

use std::{borrow::Cow, path::PathBuf, sync::Arc};

use scission_model::{Diagnostic, Error, LogStream, Name};
use wasmtime::{Store, component::ResourceTable};
use wasmtime_wasi::{FsPerms, WasiCtx, WasiCtxBuilder, WasiCtxView, WasiView};
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView, WasiHttpView};

use crate::{
    CpuShare, DiskQuota, GuestError, MemoryBudget, MemoryLimit, Neighbours, Network, Output, Sandbox, egress::Egress,
    memory::Limiter, output::Sink, replies::Owed, sockets::Sockets, tools::Tools,
};

/// Open files, streams and HTTP messages, which cost host memory and descriptors.
pub(crate) const MAX_HANDLES: usize = 2048;
const MAX_RANDOM_BYTES: u64 = 1 << 20;
/// What one call may have the host copy out of a guest, whose lists can name the same bytes many times.
const MAX_CALL_BYTES: usize = 64 << 20;

#[derive(Debug, Clone)]
pub struct Mount {
    pub host: PathBuf,
    pub guest: Cow<'static, str>,
    pub writable: bool,
}

impl Mount {
    pub fn read_only(host: impl Into<PathBuf>, guest: &'static str) -> Self {
        Self { host: host.into(), guest: guest.into(), writable: false }
    }

    pub fn writable(host: impl Into<PathBuf>, guest: &'static str) -> Self {
        Self { host: host.into(), guest: guest.into(), writable: true }
    }
}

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
    pub owed: Owed,
    pub limiter: Limiter,
    first_slice_ticks: u64,
    pub diagnostics: Vec<Diagnostic>,
}

impl Setup {
    pub(crate) fn wasi(&self) -> Result<WasiCtxBuilder, GuestError> {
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
            // Files are local and mostly cached; a hop to another thread costs more than the call.
            .allow_blocking_current_thread(true);
        for Mount { host, guest, writable } in &self.mounts {
            wasi.preopened_dir(host, guest, if *writable { FsPerms::ReadWrite } else { FsPerms::ReadOnly })
                .map_err(|error| Error::internal(format_args!("cannot open {}: {error}", host.display())))?;
        }
        Ok(wasi)
    }
}

impl Sandbox {
    pub(crate) fn store(&self, setup: &Setup, mut wasi: WasiCtxBuilder) -> Store<Guest> {
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_HANDLES);
        let guest = Guest {
            sockets: Sockets::allow(setup, &mut wasi),
            wasi: wasi.build(),
            http: WasiHttpCtx::new(),
            table,
            egress: Egress::new(setup),
            disk: setup.disk.clone(),
            output: setup.output.clone(),
            limiter: Limiter::new(setup.memory, setup.budget.clone()),
            first_slice_ticks: 1,
            tools: None,
            owed: Owed::default(),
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
        let mut wasi = setup.wasi()?;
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
